"""Check gradients against finite differences, with a verdict for each tensor.

probe.py does the measuring, in float64: along each coordinate of a small tensor, and
along random directions of a large one. On a failure, blame.py finds the op at fault.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import module_of
from ..mode import mode
from ..nest import leaves, map_nest
from ..nn.module import Module
from ..tensor import Shape, Tensor
from .blame import blame
from .probe import Probe, perturbed


@dataclass(frozen=True)
class Row:
    """The verdict on one input or parameter: ok, zero, kink, CUT OFF or WRONG."""

    name: str
    shape: Shape
    error: float
    verdict: str
    note: str = ""

    def __bool__(self) -> bool:
        return self.verdict in ("ok", "zero", "kink")


@dataclass(frozen=True, repr=False)
class Report:
    """True if every row passed. It prints as a table."""

    rows: list[Row]

    def __bool__(self) -> bool:
        return all(self.rows)

    def __repr__(self) -> str:
        width = max(len(row.name) for row in self.rows)
        lines = [f"{'':{width}}  {'shape':12}  {'error':7}  verdict"]
        for row in self.rows:
            cells = f"{row.name:{width}}  {row.shape!s:12}  {row.error:7.1e}"
            lines.append(f"{cells}  {row.verdict}{row.note and ': '}{row.note}")
        passed = sum(map(bool, self.rows))
        verdict = "passed" if self else "FAILED"
        lines.append(f"{verdict}: {passed} of {len(self.rows)} gradients hold")
        return "\n".join(lines)


def gradcheck(
    f: Callable[..., Any],
    *inputs: Any,
    step: float = 1e-6,
    tolerance: float = 1e-6,
    directions: int = 8,
    seed: int = 0,
) -> Report:
    """Check the gradients of `f(*inputs)`, which returns a tensor or a nest of them.

    Each floating tensor or array among the inputs gets a row, also inside a nest. So
    does each parameter of f, if f is a module or a module's method, and of any module
    among the inputs. Other inputs are passed on as they are. Dropout is held fixed,
    and everything is left as it was found.
    """
    if not (step > 0 and directions > 0):
        raise ValueError("step and directions must be above 0, or nothing is measured.")
    arguments = map_nest(as_leaf, inputs)
    names = names_of(getattr(f, "__self__", f), arguments)
    if not names:
        raise ValueError("Nothing to check: pass floating tensors, or a module.")

    random = np.random.default_rng([seed, 2])
    rows = []
    with in_float64(list(names)), mode.set(grad=True), np.errstate(all="ignore"):
        probe = Probe(lambda: f(*arguments), list(names), tolerance, seed)
        for x, name in names.items():
            at = x.numpy()
            # A large number needs a longer step, or rounding would swallow it.
            unit = step * np.where(np.isfinite(at), np.maximum(abs(at), 1), 1)
            if x.size <= directions:
                steps = unit * np.eye(x.size).reshape(x.size, *x.shape)
            else:
                steps = unit * random.standard_normal((directions, *x.shape))
            aside = np.copysign(1000 * unit * random.uniform(1, 2, x.shape), at)
            rows.append(Row(name, x.shape, *judge(probe, x, steps, aside)))
    return Report(rows)


def judge(
    probe: Probe, x: Tensor, steps: np.ndarray, aside: np.ndarray
) -> tuple[float, str, str]:
    """The error, the verdict and a note. `aside` leads to a second point near x."""
    if x not in probe.reached:
        return np.nan, "CUT OFF", "no gradient reaches it"
    if x.size == 0:
        return 0.0, "zero", "it is empty"
    here = probe.measure(x, steps)
    if here.holds and here.rounding_error >= 1:
        return here.error, "zero", "or too small to measure"
    if here.holds:
        note = f"rounding could hide an error of {here.rounding_error:.0%}"
        return here.error, "ok", note if here.rounding_error > 0.01 else ""

    # At a corner, such as relu's, there is no gradient to be right about. But a corner
    # must not excuse a bug, so the rules have to hold just beside it.
    with perturbed(x, aside):
        near = Probe(probe.f, [x], probe.tolerance, probe.seed)
        beside = near.measure(x, steps)
        if not beside.holds:
            return beside.error, "WRONG", blame(near, x, beside.worst)
    if here.has_kink:
        return beside.error, "kink", "holds just beside it"
    return here.error, "WRONG", blame(probe, x, here.worst)


def as_leaf(x: Any) -> Any:
    """A floating array or an op's result as a tensor with no past; else x itself."""
    if isinstance(x, Tensor):
        return Tensor(x) if x.node else x
    is_array = isinstance(x, module_of(x).ndarray)
    return Tensor(x) if is_array and x.dtype.kind == "f" else x


def names_of(owner: Any, arguments: tuple[Any, ...]) -> dict[Tensor, str]:
    """Every tensor to check, with the name of its row."""
    names: dict[Tensor, str] = {}
    for i, argument in enumerate(arguments):
        parts = leaves(argument)
        for j, x in enumerate(parts):
            if isinstance(x, Tensor) and x.dtype.kind == "f":
                names.setdefault(x, f"input {i}" + (f".{j}" if len(parts) > 1 else ""))
    modules = [x for x in (owner, *leaves(arguments)) if isinstance(x, Module)]
    for i, module in enumerate(modules):
        for name, p in module.named_parameters():
            if p.requires_grad:
                names.setdefault(p, f"{i}.{name}" if len(modules) > 1 else name)
    return names


@contextmanager
def in_float64(tensors: list[Tensor]) -> Iterator[None]:
    before = [(x, x.data, x.requires_grad) for x in tensors]
    try:
        for x in tensors:
            x.data, x.requires_grad = x.data.astype(np.float64), True
        yield
    finally:
        for x, data, requires_grad in before:
            x.data, x.requires_grad = data, requires_grad
