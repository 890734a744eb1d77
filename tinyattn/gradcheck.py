"""Check gradients against finite differences.

The outputs are weighted at random and summed to a number L. (A plain sum would hide
faults: softmax always sums to 1, whatever its rule says.) Then, for a small step εv,

    L(x + εv) - L(x - εv)  ≈  ⟨dx, 2εv⟩

must hold. It is tried in float64, along each coordinate of a small tensor and along
random directions of a large one. The same equation holds at every single op, which is
how a failure is traced to the op at fault.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import backend, noise
from .autograd import grad, history
from .debug import finished
from .mode import mode
from .nest import leaves
from .nn.module import Module
from .tensor import Shape, Tensor

ROUNDING = 16 * np.finfo(np.float64).eps  # what one op may lose of its result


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

    Each floating tensor or array among the inputs gets a row. So does each parameter
    of f, if f is a module or a module's method, and of any module among the inputs.
    Other inputs are passed on as they are. Dropout is held fixed, and everything is
    left as it was found.
    """
    arguments = [Tensor(x) if is_floating(x) and is_array(x) else x for x in inputs]
    tensors: dict[Tensor, str] = {}
    for i, x in enumerate(arguments):
        if isinstance(x, Tensor) and is_floating(x):
            arguments[i] = Tensor(x, requires_grad=True) if x.node else x
            tensors.setdefault(arguments[i], f"input {i}")
    modules = [x for x in (getattr(f, "__self__", f), *inputs) if isinstance(x, Module)]
    parameters = [pair for module in modules for pair in module.named_parameters()]
    tensors |= {p: name for name, p in parameters if p.requires_grad}
    if not tensors:
        raise ValueError("Nothing to check: pass floating tensors, or a module.")

    with in_float64(list(tensors)), mode.set(grad=True), np.errstate(all="ignore"):
        checker = Checker(lambda: f(*arguments), list(tensors), step, tolerance, seed)
        return Report([checker.row(x, name, directions) for x, name in tensors.items()])


def is_floating(x: Any) -> bool:
    return hasattr(x, "dtype") and x.dtype.kind == "f"


def is_array(x: Any) -> bool:
    return not isinstance(x, Tensor | np.generic)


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


@contextmanager
def moved(x: Tensor, shift: np.ndarray) -> Iterator[None]:
    before = x.data
    x.data = backend.move(np.asarray(x.numpy() + shift), x.device)
    try:
        yield
    finally:
        x.data = before


def change(
    weights: Sequence[np.ndarray], high: list[np.ndarray], low: list[np.ndarray]
) -> float:
    """Σ ⟨weight, high - low⟩. What stays put adds nothing, even if it is -∞."""
    terms = zip(weights, high, low, strict=True)
    return sum(float((w * np.where(a == b, 0, a - b)).sum()) for w, a, b in terms)


class Call(NamedTuple):
    """The values that one op took and gave."""

    op: str
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]


class Checker:
    """A function at one point, with its gradients as the rules give them."""

    def __init__(
        self,
        f: Callable[[], Any],
        tensors: list[Tensor],
        step: float,
        tolerance: float,
        seed: int,
    ) -> None:
        self.f, self.step, self.tolerance, self.seed = f, step, tolerance, seed
        self.random = np.random.default_rng(seed)
        self.ops: list[list[Tensor]] = []  # each op's outputs, in the order they ran
        with mode.set(watcher=lambda op, xs, ys: self.ops.append(ys)):
            outputs = self.run()
        if not outputs:
            raise ValueError("Nothing to check: the function returned no float tensor.")
        self.values = [y.numpy() for y in outputs]
        self.weights = [self.random.standard_normal(y.shape) for y in outputs]
        terms = [(y * w).sum() for y, w in zip(outputs, self.weights, strict=True)]
        loss = sum(terms[1:], terms[0])

        self.reached = {x for node in history(loss) for x in node.inputs}
        inner = [y for ys in self.ops for y in ys if y.requires_grad]
        wanted = tensors + inner
        gradients = grad(loss, wanted) if loss.requires_grad else []
        self.d = dict(zip(wanted, gradients, strict=False))
        # Each op rounds its result y, which moves L by up to ROUNDING × |y dy|. No
        # difference below that means anything, so a gradient that is truly zero passes.
        sizes = [np.abs(y.numpy() * dy.numpy()) for y, dy in self.d.items()]
        self.rounding = ROUNDING * sum(s[np.isfinite(s)].sum() for s in sizes)

    def run(self) -> list[Tensor]:
        with noise.seeded(self.seed):
            outputs = leaves(self.f())
        return [y for y in outputs if isinstance(y, Tensor) and is_floating(y)]

    def row(self, x: Tensor, name: str, directions: int) -> Row:
        if x not in self.reached:
            return Row(name, x.shape, np.nan, "CUT OFF", "no gradient reaches it")
        if x.size <= directions:
            steps = self.step * np.eye(x.size).reshape(x.size, *x.shape)
        else:
            steps = self.step * self.random.standard_normal((directions, *x.shape))
        error, verdict, worst = self.compare(x, steps)
        if verdict == "kink":
            # At a corner, such as relu's, there is no gradient to be right about. But
            # a corner must not excuse a bug, so the rules have to hold just beside it.
            away = np.where(x.numpy() < 0, -1, 1) * self.random.uniform(1, 2, x.shape)
            with moved(x, 1000 * self.step * away):
                near = Checker(self.f, [x], self.step, self.tolerance, self.seed)
                error, verdict, worst = near.compare(x, steps)
                if verdict in ("ok", "zero"):
                    return Row(name, x.shape, error, "kink", "holds just beside it")
                return Row(name, x.shape, error, "WRONG", near.blame(x, worst))
        note = self.blame(x, worst) if verdict == "WRONG" else ""
        return Row(name, x.shape, error, verdict, note)

    def compare(self, x: Tensor, steps: np.ndarray) -> tuple[float, str, np.ndarray]:
        """The relative error along the steps, a verdict, and the worst step."""
        at, dx = x.numpy(), self.d[x].numpy()
        rises, falls, predicted = np.zeros((3, len(steps)))
        for i, step in enumerate(steps):
            rises[i] = change(self.weights, self.values_at(x, step), self.values)
            falls[i] = change(self.weights, self.values, self.values_at(x, -step))
            predicted[i] = change([dx], [at + step], [at - step])
        gaps = np.abs(rises + falls - predicted)
        size = np.abs([rises + falls, predicted]).max(initial=0)
        if size <= self.rounding and np.isfinite(dx).all():
            return 0.0, "zero", at
        worst, error = steps[gaps.argmax()], float(gaps.max() / size)
        if gaps.max() <= self.tolerance * size + self.rounding < np.inf:
            return error, "ok", worst
        # On a smooth function, the slopes to the left and to the right nearly agree.
        bent = np.abs(rises - falls).max() > gaps.max() / 100
        return error, "kink" if bent else "WRONG", worst

    def values_at(self, x: Tensor, step: np.ndarray) -> list[np.ndarray]:
        with moved(x, step):
            return [y.numpy() for y in self.run()]

    def calls_at(self, x: Tensor, step: np.ndarray) -> list[Call]:
        calls = []

        def keep(op: str, xs: Sequence[Tensor], ys: list[Tensor]) -> None:
            calls.append(Call(op, [x.numpy() for x in xs], [y.numpy() for y in ys]))

        with moved(x, step), mode.set(watcher=keep):
            self.run()
        return calls

    def blame(self, x: Tensor, step: np.ndarray) -> str:
        """Name the ops at which ⟨dy, Δy⟩ differs from Σ ⟨rule(dy), Δx⟩."""
        highs, lows = self.calls_at(x, step), self.calls_at(x, -step)
        if not len(highs) == len(lows) == len(self.ops):
            return "the function takes another branch within the step"
        faults = []
        for ys, high, low in zip(self.ops, highs, lows, strict=True):
            if ys and ys[0].node and (fault := self.fault(ys, high, low)):
                faults.append(fault)
        unknown = "no rule is at fault; is part of the path detached, or random?"
        return "; ".join(dict.fromkeys(reversed(faults))) or unknown

    def fault(self, ys: list[Tensor], high: Call, low: Call) -> str:
        node, dys = ys[0].node, [self.d[y] for y in ys]
        assert node is not None
        weights = [dy.numpy() for dy in dys]
        if not all(np.isfinite(w).all() for w in weights):
            return ""  # a later op is at fault
        if any(y.dtype != np.float64 for y in ys):
            return f"`{node.op}` leaves float64, so differences cannot measure it"
        if any(np.isnan(y).any() for y in high.outputs + low.outputs):
            handed = any(np.isnan(x).any() for x in high.inputs + low.inputs)
            return "" if handed else f"`{node.op}` gives NaN within the step"
        with mode.set(grad=False):
            pairs = zip(node.inputs, node.backward(dys, ys), strict=True)
            dxs = [finished(x, dx) for x, dx in pairs]
        measured = change(weights, high.outputs, low.outputs)
        predicted, detached = [], False
        for x, dx, a, b in zip(node.inputs, dxs, high.inputs, low.inputs, strict=True):
            detached |= not x.requires_grad and not np.array_equal(a, b)
            predicted.append(0 if dx is None else change([dx.numpy()], [a], [b]))
        allowed = self.tolerance * np.abs([measured, *predicted]).max() + self.rounding
        if abs(measured - sum(predicted)) <= allowed < np.inf:
            return ""
        if detached:
            return f"an input of `{node.op}` depends on it but is detached"
        return f"the rule of `{node.op}` is wrong"
