"""Ops that only move elements about. Each rule moves the gradient back."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..autograd import record, record_many
from ..tensor import Operand, Shape, Tensor
from .convert import operands


def reshape(x: Tensor, shape: Shape) -> Tensor:
    return record(x.data.reshape(shape), (x, lambda dy, y: reshape(dy, x.shape)))


def transpose(x: Tensor, axes: Operand = None) -> Tensor:
    """The axes in that order, or else reversed."""
    given = [] if axes is None else np.ravel(axes).tolist()
    axes = given or range(x.ndim)[::-1]
    if len(axes) != x.ndim:
        raise ValueError(f"transpose needs an order of all {x.ndim} axes, not {given}.")
    # argsort undoes a permutation, and reversing undoes itself.
    undo = np.argsort([axis % x.ndim for axis in given]) if given else None
    return record(x.data.transpose(axes), (x, lambda dy, y: transpose(dy, undo)))


def swapaxes(x: Tensor, i: int, j: int) -> Tensor:
    return record(x.data.swapaxes(i, j), (x, lambda dy, y: swapaxes(dy, i, j)))


def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    """The engine sums over the copies, as it does for every op that broadcasts."""
    return record(x.xp.broadcast_to(x.data, shape), (x, lambda dy, y: dy))


def concatenate(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join along an axis that they have. `split` undoes it."""
    xs = operands(*tensors)
    if not xs:
        raise ValueError("There is nothing to concatenate: pass at least one tensor.")
    value = xs[0].xp.concatenate([x.data for x in xs], axis)
    cuts = list(itertools.accumulate(x.shape[axis] for x in xs[:-1]))
    return record_many([value], xs, lambda dys, ys: split(dys[0], cuts, axis))[0]


def split(x: Tensor, sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """Cut into that many equal parts, or at those rising positions."""
    sections = np.asarray(sections).tolist()
    if not isinstance(sections, int):
        starts = [range(x.shape[axis])[cut:].start for cut in sections]
        if starts != sorted(starts):
            raise ValueError(f"Cannot split at {list(sections)}: positions must rise.")
    values = x.xp.split(x.data, sections, axis)
    return record_many(values, [x], lambda dys, ys: [concatenate(dys, axis)])


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join along a new axis. `unstack` undoes it."""
    xs = operands(*tensors)
    if not xs:
        raise ValueError("There is nothing to stack: pass at least one tensor.")
    value = xs[0].xp.stack([x.data for x in xs], axis)
    return record_many([value], xs, lambda dys, ys: unstack(dys[0], axis))[0]


def unstack(x: Tensor, axis: int = 0) -> list[Tensor]:
    """The slices along an axis, such as the time steps of a batch of sentences."""
    values = list(x.xp.moveaxis(x.data, axis, 0))
    return record_many(values, [x], lambda dys, ys: [stack(dys, axis)])
