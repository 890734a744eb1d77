"""Check gradients against finite differences, with a verdict for each tensor.

../gradcheck.py has the idea. probe.py uses it in float64: along each coordinate of a
small tensor, and along random directions of a large one. blame.py repeats it for each
op, to find the op at fault, and to see what a large number would hide.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..autograd import grad
from ..backend import module_of
from ..gradcheck import perturbed
from ..mode import mode
from ..nest import leaves, map_nest
from ..nn.module import Module
from ..ops import where
from ..tensor import Shape, Tensor
from .blame import RESOLUTION, examine, obstacle, rules_at_fault, unmeasured
from .probe import Comparison, Probe, random_weights, weighted_sum

PASSING = ("ok", "zero", "kink")
Verdict = tuple[float, str, str]  # the last three fields of a `Row`


@dataclass(frozen=True)
class Row:
    """One tensor's verdict: ok, zero, kink, CUT OFF, UNMEASURABLE or WRONG."""

    name: str
    shape: Shape
    error: float
    verdict: str
    note: str = ""

    def __bool__(self) -> bool:
        return self.verdict in PASSING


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
    order: int = 1,
) -> Report:
    """Check the gradients of `f(*inputs)`, which returns a tensor or a nest of them.

    Each floating tensor or array among the inputs gets a row, also inside a nest. So
    does each parameter of f, if f is a module or a module's method, and of any module
    among the inputs. Other inputs are passed on as they are. Dropout is held fixed,
    and everything is left as it was found. With `order=2`, if the gradients hold, each
    tensor gets another row for the second derivatives.

    A tensor of at most `directions` elements is moved along each coordinate. The error
    is relative to the row's largest change. What f only closes over gets no row, and
    what a rule gives exactly at a kink is not judged, so long as it is finite.
    """
    if not (step > 0 and directions > 0):
        raise ValueError("step and directions must be above 0, or nothing is measured.")
    if order not in (1, 2):
        raise ValueError(f"order is {order!r}; it must be 1 or 2.")
    arguments = map_nest(as_leaf, inputs)
    names = names_of(getattr(f, "__self__", f), arguments)
    if not names:
        raise ValueError("Nothing to check: pass floating tensors, or a module.")

    def call() -> Any:
        try:
            return f(*arguments)
        except TypeError as error:
            if len(inputs) == 1 and type(inputs[0]) is tuple:  # as in PyTorch
                raise TypeError(
                    f"f was given one tuple, and failed ({error}). For separate "
                    "inputs, write gradcheck(f, *inputs)."
                ) from error
            raise

    def check(f: Callable[[], Any], is_second: bool) -> Iterator[Row]:
        random = np.random.default_rng([seed, 2])
        moves = {x: moves_for(x, step, directions, random) for x in names}
        probe = Probe(f, list(names), tolerance, seed)
        # Moving all the tensors at once shows cheaply if any op needs a closer look.
        findings = examine(probe, {x: moves[x].everywhere for x in names})
        suspicious = bool(rules_at_fault(findings) or unmeasured(findings))
        for x, name in names.items():
            if x not in probe.reached and not is_second:  # a gradient may be constant
                yield Row(name, x.shape, np.nan, "CUT OFF", "no gradient reaches it")
                continue
            error, verdict, note = judge(probe, x, moves[x], suspicious)
            if is_second and "detached" in note:
                note = "a rule uses raw arrays or detach(); use tensor ops"
            yield Row(name + ", 2nd order" * is_second, x.shape, error, verdict, note)

    switches = mode.set(grad=True, statistics=False)
    with in_float64(list(names)), switches, np.errstate(all="ignore"):
        rows = list(check(call, is_second=False))
        if order == 2 and all(rows):
            rows += check(gradients_of(call, list(names), seed), is_second=True)
    return Report(rows)


class Moves(NamedTuple):
    """The ways in which one tensor is moved."""

    steps: np.ndarray  # several, to check the whole function
    everywhere: np.ndarray  # one step that moves every element, to check each op
    aside: np.ndarray  # leads to a second point, clear of any corner at the first


def moves_for(
    x: Tensor, step: float, directions: int, random: np.random.Generator
) -> Moves:
    at = x.numpy()
    # A large number needs a longer step, or rounding would swallow it.
    unit = step * np.where(np.isfinite(at), np.maximum(abs(at), 1), 1)
    if x.size <= directions:
        steps = unit * np.eye(x.size).reshape(x.size, *x.shape)
    else:
        steps = unit * random.standard_normal((directions, *x.shape))
    lengths = unit * random.uniform(0.5, 1.5, x.shape)
    everywhere = lengths * random.choice([-1, 1], x.shape)
    aside = np.copysign(1000 * unit * random.uniform(1, 2, x.shape), at)
    return Moves(steps, everywhere, aside)


def judge(probe: Probe, x: Tensor, moves: Moves, suspicious: bool) -> Verdict:
    if x.size == 0:
        return 0.0, "zero", "it is empty"
    here = probe.measure(x, moves.steps)
    _, word, _ = verdict = verdict_at(probe, x, moves, here, suspicious)
    if word != "WRONG":
        return verdict

    # At a corner, such as relu's, the gradient is not defined. But a corner must not
    # hide a bug, so the rules have to hold just beside it.
    with perturbed(x, moves.aside):
        near = Probe(probe.f, [x], probe.tolerance, probe.seed)
        beside = verdict_at(near, x, moves, near.measure(x, moves.steps), suspicious)
    error, word, _ = beside
    if word not in PASSING:
        return beside
    is_kink = here.holds or here.has_kink
    return (error, "kink", "holds just beside it") if is_kink else verdict


def verdict_at(
    probe: Probe, x: Tensor, moves: Moves, whole: Comparison, suspicious: bool
) -> Verdict:
    """The verdict at one point: from the whole function, and if need be, each op."""
    sharp = whole.rounding_error <= RESOLUTION
    if whole.holds and sharp and not suspicious:
        return whole.error, "ok", ""
    steps = {x: moves.everywhere}
    findings = examine(probe, steps)
    if not whole.holds:
        faults = rules_at_fault(findings, ("wrong", "detached"))
        return whole.error, "WRONG", faults or obstacle(probe, steps)
    if faults := rules_at_fault(findings):
        error = max(found.error for found in findings if found.kind == "wrong")
        return error, "WRONG", faults
    if op := unmeasured(findings):
        note = f"rounding hides what `{op}` does; try numbers of more similar sizes"
        return np.nan, "UNMEASURABLE", note
    if whole.rounding_error >= 1 and not any(found.huge for found in findings):
        return 0.0, "zero", "or too small to measure; the rules hold op by op"
    return whole.error, "ok", "" if sharp else "the rules hold op by op"


def gradients_of(
    f: Callable[[], Any], xs: list[Tensor], seed: int
) -> Callable[[], list[Tensor]]:
    """f's gradients as a function of xs. Checking that checks the second derivatives.

    Inside a larger function, dy depends on xs too. So it does here, or the rule of a
    linear op could use raw arrays and pass.
    """
    starts = [x.numpy() for x in xs]

    def gradients() -> list[Tensor]:
        ys = [y for y in leaves(f()) if isinstance(y, Tensor) and y.requires_grad]
        random = np.random.default_rng([seed, 3])
        weights.extend(random_weights(random, [y.numpy() for y in ys[len(weights) :]]))
        dy: Any = 1
        for x, start, slope in zip(xs, starts, slopes, strict=True):
            shift = where(np.isfinite(start), x - start, 0)
            dy = dy + (shift * slope).sum().to("cpu")
        return grad(weighted_sum(ys, weights), xs, dy, create_graph=True)

    weights: list[np.ndarray] = []  # drawn in the first call, and then kept
    slopes = random_weights(np.random.default_rng([seed, 4]), starts)
    return gradients


def as_leaf(x: Any) -> Any:
    """A floating array or an op's result as a new leaf tensor; else x itself."""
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
