"""Choosing elements: an index, as in an embedding, and `where`."""

from typing import Any

import numpy as np

from .. import ops
from ..autograd import Gradient, record_many
from ..backend import Array, add_at
from ..extras.twins import twin_of
from ..mode import mode
from ..tensor import Tensor
from .deferred import deferred
from .switch import usual


@twin_of(ops.getitem)
def getitem(x: Tensor, index: Any) -> Any:
    """A loop may index one tensor at every step, such as a table of embeddings.

    All those gradients are deferred, and then added into a single array of zeros.
    """
    if not (mode.grad and usual(x) and x.requires_grad):
        return NotImplemented
    parts = index if isinstance(index, tuple) else (index,)
    index = tuple(ops.indexing.index_part(part, x) for part in parts)

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        if mode.grad:
            return [ops.scatter(x, index, dys[0])]
        return [deferred(x, scattered, (x, index, dys[0].data))]

    return record_many([x.data[index]], [x], rule, "fused.getitem")[0]


def scattered(terms: list[tuple[Tensor, Any, Array]]) -> Array:
    like = terms[0][0]
    total = like.xp.zeros(like.shape, like.dtype)
    for _, index, dy in terms:
        add_at(total, index, dy)
    return total


@twin_of(ops.where)
def where(condition: Any, a: Any, b: Any) -> Any:
    """`where(condition, dy, 0)`, or with 0 first, as many rules compute it.

    NumPy's `where` is slow on a condition that has no pattern. It is several times
    faster to multiply the bits of dy, as integers, by 1 or 0.
    """
    x, zero = (a, b) if type(b) is int else (b, a)
    if mode.grad or mode.watcher or not (type(zero) is int and zero == 0 and usual(x)):
        return NotImplemented
    keep = condition.data if isinstance(condition, Tensor) else condition
    if not (type(keep) is type(x.data) is np.ndarray and keep.dtype == bool):
        return NotImplemented
    bits = x.data.view(f"i{x.data.itemsize}") * (keep if x is a else ~keep)
    return Tensor.wrap(np.asarray(bits).view(x.dtype))
