"""Notice what would make `jvp`, `jacobian` or `hessian` give a wrong zero.

They differentiate backward passes. What a rule computes from raw arrays is a constant
to such a pass, so its share of the derivative would be lost with no error. To find
it, run the rule again on other values, and see whether its "constants" change.

A corner, such as that of |x| at 0, does the same harm: |x|² would seem to be flat.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from .. import noise
from ..autograd import Gradient, Node
from ..mode import mode
from ..nest import Nest, leaves
from ..tensor import Tensor
from .probe import all_perturbed

# For each op that has corners: where its inputs' arrays lie exactly on one.
CORNERS: dict[str, Callable[..., Any]] = {
    "absolute": lambda y, x: x == 0,
    "relu": lambda y, x: x == 0,
    "maximum": lambda y, a, b: a == b,
    "max": lambda y, x: np.array(np.isin(x, y).sum() > y.size),
}


class Constant(NamedTuple):
    op: str  # whose rule made it
    tensor: Tensor
    is_corner: bool = False  # then the tensor says where the op is on a corner


class Notes(threading.local):
    constants: list[Constant] | None = None  # a list while `checked_call` runs f


notes = Notes()


def linear_backward(
    node: Node, dys: list[Tensor], ys: list[Tensor]
) -> Sequence[Gradient]:
    """Run the op's rule, and refuse it if it reads the raw values of dy."""
    dxs, once = run_rule(node, dys, ys)
    _, twice = run_rule(node, [2 * dy for dy in dys], ys)
    if len(once) != len(twice) or any(map(differ, once, twice)):
        raise refusal(node.op, "dy")
    if notes.constants is not None:
        notes.constants += once
    return dxs


def noted_backward(
    node: Node, dys: list[Tensor], ys: list[Tensor]
) -> Sequence[Gradient]:
    """Run the op's rule. If the result will be differentiated, note its constants."""
    if notes.constants is None or not mode.grad:
        return node.backward(dys, ys)
    dxs, constants = run_rule(node, dys, ys)
    notes.constants += constants
    return dxs


def run_rule(
    node: Node, dys: list[Tensor], ys: list[Tensor]
) -> tuple[Sequence[Gradient], list[Constant]]:
    """What the rule returns, and the tensors that it made without any op."""
    known = {*node.inputs, *dys, *ys}
    used: list[Tensor] = []

    def keep(op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
        used.extend(inputs)
        known.update(outputs)

    with also_watching(keep):
        dxs = node.backward(dys, ys)
    new = [x for x in (*used, *dxs) if isinstance(x, Tensor) and x not in known]
    constants = [Constant(node.op, x) for x in new if not x.node]
    if node.op in CORNERS:
        places = CORNERS[node.op](*(x.numpy() for x in (*ys, *node.inputs)))
        constants.append(Constant(node.op, Tensor(places), is_corner=True))
    return dxs, constants


def checked_call(f: Callable[[], Nest], xs: list[Tensor]) -> Nest:
    """f(), which is going to be differentiated with respect to xs."""
    unrecorded = []

    def keep(op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
        if not mode.grad and any(x.requires_grad for x in inputs):
            unrecorded.append(op)

    with also_watching(keep), noting() as constants:
        out = f()
    if unrecorded and not any(getattr(y, "requires_grad", 0) for y in leaves(out)):
        raise ValueError(
            "f computes its result under no_grad(), so it has no derivative. To switch "
            "dropout off, use model.eval() instead of model.evaluating()."
        )
    if constants:  # f itself takes a derivative, so this is a higher one
        # A mask such as relu's changes at one point. A raw slope changes at every step.
        runs = [constants_beside(f, xs, 1e-3 * k) for k in (1, 2, 3)]
        for here, a, b, c in zip(constants, *runs, strict=False):
            if here.is_corner and np.any(changes(here, a) & here.tensor.numpy()):
                raise ValueError(
                    f"`{here.op}` has a corner exactly here, so its rule gives "
                    "no second derivative. Take a point beside it."
                )
            if a.op == b.op == c.op and np.any(changes(a, b) & changes(b, c)):
                raise refusal(a.op, "its inputs or its output")
    if notes.constants is not None:
        notes.constants += constants
    return out


def constants_beside(
    f: Callable[[], Nest], xs: list[Tensor], step: float
) -> list[Constant]:
    """The constants of the rules that f runs, a little way off from xs."""
    random, steps = np.random.default_rng(0), {}
    for x in xs:
        at = x.numpy()
        shift = random.uniform(1, 2, x.shape) * np.where(at == 0, 1, -at)
        steps[x] = np.where(np.isfinite(at), shift, 0)
    quiet = mode.set(watcher=None, statistics=False)
    with all_perturbed(steps, step), noting() as constants, noise.seeded(0), quiet:
        np.errstate(all="ignore")(f)()
    return constants


def changes(a: Constant, b: Constant) -> Any:
    """Where the two differ. NaN counts as no change."""
    if a.tensor.shape != b.tensor.shape:
        return False
    x, y = a.tensor.numpy(), b.tensor.numpy()
    return (x < y) | (x > y)


def differ(a: Constant, b: Constant) -> bool:
    return bool(np.any(changes(a, b)))


def refusal(op: str, what: str) -> RuntimeError:
    return RuntimeError(
        f"The rule of `{op}` computes with the raw values of {what}, so it cannot be "
        "differentiated. Write it in tensor ops, without .data, .numpy() or .detach()."
    )


@contextmanager
def noting() -> Iterator[list[Constant]]:
    outer, notes.constants = notes.constants, []
    try:
        yield notes.constants
    finally:
        notes.constants = outer


@contextmanager
def also_watching(watcher: Callable[..., None]) -> Iterator[None]:
    """Show each op to this watcher, and still to any that was there before."""
    outer = mode.watcher

    def both(*call: Any) -> None:
        watcher(*call)
        if outer:
            outer(*call)

    with mode.set(watcher=both):
        yield
