"""Ops that choose elements. The gradient goes back to those that were chosen."""

from typing import Any

import numpy as np

from .. import backend
from ..autograd import record
from ..extras.twins import has_twin
from ..tensor import Operand, Tensor
from .convert import common_device, compare, operands


@has_twin
def getitem(x: Tensor, index: Any) -> Tensor:
    """y = x[index], for any index that NumPy takes; dx is dy scattered into zeros."""
    parts = index if isinstance(index, tuple) else (index,)
    index = tuple(index_part(part, x) for part in parts)
    return record(x.data[index], (x, lambda dy, y: scatter(x, index, dy)))


def index_part(part: Any, x: Tensor) -> Any:
    """Lists and arrays are copied to x's device: the caller may change them later."""
    if isinstance(part, list | tuple | range):
        part = np.array(part, dtype=None if len(part) else int)
    if isinstance(part, np.ndarray):
        part = Tensor(part)
    return part.to(x.device).data if isinstance(part, Tensor) else part


def scatter(like: Tensor, index: tuple[Any, ...], x: Tensor) -> Tensor:
    """Zeros, with x added in at the index. It undoes `getitem`, so dx = dy[index]."""
    total = backend.widened(like.xp.zeros(like.shape, like.dtype))
    backend.add_at(total, index, x.data)
    return record(total, (x, lambda dy, y: dy[index]))


@has_twin
def where(condition: Operand, a: Operand, b: Operand) -> Tensor:
    """y = a where the condition holds, and b elsewhere."""
    device = common_device((condition, a, b))
    condition = Tensor(condition, dtype=bool).to(device)
    a, b = (x.to(device) for x in operands(a, b))
    return record(
        a.xp.where(condition.data, a.data, b.data),
        (a, lambda dy, y: where(condition, dy, 0)),
        (b, lambda dy, y: where(condition, 0, dy)),
    )


def maximum(a: Operand, b: Operand) -> Tensor:
    """The larger of each pair takes the gradient; a tie shares it."""
    a, b = operands(a, b)

    def share(dy: Tensor, mine: Tensor, other: Tensor) -> Tensor:
        return where(mine > other, dy, 0) + where(mine == other, dy / 2, 0)

    return record(
        a.xp.maximum(a.data, b.data),
        (a, lambda dy, y: share(dy, a, b)),
        (b, lambda dy, y: share(dy, b, a)),
    )


def minimum(a: Operand, b: Operand) -> Tensor:
    """The smaller of a and b, element by element."""
    a, b = operands(a, b)
    if a.dtype.kind != "f":  # there is no gradient, and -a would change the dtype
        return compare("minimum", a, b)
    return -maximum(-a, -b)
