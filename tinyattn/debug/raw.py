"""Notice what would make `jvp`, `jacobian` or `hessian` give a wrong zero.

They differentiate backward passes. What a rule computes from raw arrays is a constant
to such a pass, so its share of the derivative would be lost with no error. To find
it, run the rule again on other values, and see whether its "constants" change.

A corner, such as that of |x| at 0, does the same harm: |x|² would seem to be flat.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from .. import noise
from ..autograd import Node
from ..gradcheck import Arrays
from ..mode import mode
from ..nest import Nest, leaves
from ..tensor import Tensor
from .probe import all_perturbed

Gradients = Sequence[Tensor | None]


class Note(NamedTuple):
    """What one run of a rule has shown."""

    op: str
    constants: Arrays  # the tensors that it made without any op
    corners: Any  # True where the op is on a corner


def linear_backward(node: Node, dys: list[Tensor], ys: list[Tensor]) -> Gradients:
    """Run the op's rule, and refuse it if it reads the raw values of dy."""
    with mode.set(notes=(notes := list[Note]())):
        dxs = noted_backward(node, dys, ys)
        noted_backward(node, [2 * dy for dy in dys], ys)
    once, twice = (note.constants for note in notes)
    if len(once) != len(twice) or any(np.any(x) for x in map(changes, once, twice)):
        raise refusal(node.op, "dy")
    pass_on(notes[:1])
    return dxs


def noted_backward(node: Node, dys: list[Tensor], ys: list[Tensor]) -> Gradients:
    """Run the op's rule. If the result will be differentiated, make a note of it."""
    if mode.notes is None or not mode.grad:
        return node.backward(dys, ys)
    known, used = {*node.inputs, *dys, *ys}, list[Tensor]()

    def keep(op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
        used.extend(inputs)
        known.update(outputs)

    with also_watching(keep):
        dxs = node.backward(dys, ys)
    new = [x for x in (*used, *dxs) if isinstance(x, Tensor) and x not in known]
    constants = [x.numpy() for x in new if not x.node]
    pass_on([Note(node.op, constants, corners(node, constants))])
    return dxs


def corners(node: Node, constants: Arrays) -> Any:
    """True where the op is exactly on a corner."""
    match node.op, node.inputs:
        case "absolute" | "relu", [x]:
            return x.numpy() == 0
        case "maximum", [a, b]:
            return a.numpy() == b.numpy()
        case "max", _ if constants:  # the first marks the largest elements
            return constants[0].sum() > node.outputs()[0].size
    return False


def pass_on(notes: list[Note]) -> None:
    if mode.notes is not None:
        mode.notes += notes


def checked_call(f: Callable[[], Nest], xs: list[Tensor]) -> Nest:
    """f(), which is going to be differentiated with respect to xs."""
    unrecorded = []

    def keep(op: str, inputs: Sequence[Tensor], outputs: list[Tensor]) -> None:
        if not mode.grad and any(x.requires_grad for x in inputs):
            unrecorded.append(op)

    with also_watching(keep), mode.set(notes=(notes := list[Note]())):
        out = f()
    if unrecorded and not any(getattr(y, "requires_grad", 0) for y in leaves(out)):
        raise ValueError(
            "f computes its result under no_grad(), so it has no derivative. To switch "
            "dropout off, use model.eval() instead of model.evaluating()."
        )
    if notes:  # f itself takes a derivative, so this is a higher one
        runs = [notes_beside(f, xs, 1e-3 * k) for k in range(4)]
        for here, a, b, c in zip(*runs, strict=False):
            moved = here.op == a.op and changes(here.corners, a.corners)
            if np.any(moved & here.corners):
                raise ValueError(
                    f"`{here.op}` has a corner exactly here, so its rule gives no "
                    "second derivative. Take a point beside it."
                )
            # A mask such as relu's changes at one point, and a raw slope at every step.
            for x, y, z in zip(a.constants, b.constants, c.constants, strict=False):
                if a.op == b.op == c.op and np.any(changes(x, y) & changes(y, z)):
                    raise refusal(a.op, "its inputs or its output")
    pass_on(notes)
    return out


@np.errstate(all="ignore")
def notes_beside(f: Callable[[], Nest], xs: list[Tensor], step: float) -> list[Note]:
    """Run f a little way off from xs, always with the same dropout."""
    random, steps = np.random.default_rng(0), {}
    for x in xs:
        at = x.numpy()
        shift = random.uniform(1, 2, x.shape) * np.where(at == 0, 1, -at)
        steps[x] = np.where(np.isfinite(at), shift, 0)
    unseen = mode.set(watcher=None, statistics=False, notes=(notes := list[Note]()))
    with all_perturbed(steps, step), noise.seeded(0), unseen:
        f()
    return notes


def changes(a: Any, b: Any) -> Any:
    """Where the two differ. NaN counts as no change."""
    return np.shape(a) == np.shape(b) and (a < b) | (a > b)


def refusal(op: str, what: str) -> RuntimeError:
    return RuntimeError(
        f"The rule of `{op}` computes with the raw values of {what}, so it cannot be "
        "differentiated. Write it in tensor ops, without .data, .numpy() or .detach()."
    )


def also_watching(watcher: Callable[..., None]) -> AbstractContextManager[None]:
    """Show each op to this watcher, and still to any that was there before."""
    outer = mode.watcher

    def both(*call: Any) -> None:
        watcher(*call)
        if outer:
            outer(*call)

    return mode.set(watcher=both)
