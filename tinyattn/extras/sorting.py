"""Sorting. The order is a constant, so each element takes its gradient with it."""

from typing import NamedTuple

from .. import ops
from ..tensor import Operand, Tensor
from .shapes import flip, take_along_axis


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


def argsort(x: Operand, axis: int | None = -1) -> Tensor:
    """The indices from the smallest up. Equals keep their order, and NaN comes last."""
    (x,) = ops.operands(x)
    return Tensor.wrap(x.xp.argsort(x.data, axis, kind="stable"))


def sort(x: Operand, axis: int | None = -1) -> Tensor:
    """The elements along an axis, from the smallest up."""
    return take_along_axis(x, argsort(x, axis), axis)


def topk(
    x: Operand, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
) -> TopK:
    """The k largest or smallest, always in order. Of equals, the first comes first."""
    (x,) = ops.operands(x)
    length = x.shape[axis]
    if not 0 <= k <= length:
        raise ValueError(
            f"topk cannot take {k} of {length}; k goes from 0 to {length}."
        )
    if largest:  # -x would do, but not for NaN or unsigned integers
        order = length - 1 - flip(argsort(flip(x, axis), axis), axis)
    else:
        order = argsort(x, axis)
    indices = ops.split(order, [k], axis)[0]
    return TopK(take_along_axis(x, indices, axis), indices)
