"""Ops on two tensors. They broadcast, and the engine undoes that for the gradient."""

import math

from ..autograd import record
from ..extras.twins import has_twin
from ..tensor import Operand, Tensor
from .convert import floats, operands
from .elementwise import log
from .indexing import where


def add(a: Operand, b: Operand) -> Tensor:
    """y = a + b, so da = db = dy."""
    a, b = operands(a, b)
    return record(a.data + b.data, (a, lambda dy, y: dy), (b, lambda dy, y: dy))


def subtract(a: Operand, b: Operand) -> Tensor:
    """y = a + (-b), so it needs no rule of its own."""
    a, b = operands(a, b)
    return a + -b


def multiply(a: Operand, b: Operand) -> Tensor:
    """y = a b, so da = b dy and db = a dy."""
    a, b = operands(a, b)
    return record(a.data * b.data, (a, lambda dy, y: dy * b), (b, lambda dy, y: dy * a))


def divide(a: Operand, b: Operand) -> Tensor:
    """y = a / b, so da = dy / b and db = -(y / b) dy."""
    a, b = floats(a, b)
    return record(
        a.data / b.data, (a, lambda dy, y: dy / b), (b, lambda dy, y: dy * y / -b)
    )


@has_twin
def power(a: Operand, b: Operand) -> Tensor:
    """y = aᵇ, so da = b aᵇ⁻¹ dy and db = y log(a) dy.

    At a = 0, two of these limits are 0 where the formula would give 0 × ∞.
    """
    a, b = floats(a, b)
    return record(
        a.data**b.data,
        (a, lambda dy, y: dy * b * where((a == 0) & (b == 0), 1, a) ** (b - 1)),
        (b, lambda dy, y: dy * y * log(where(a == 0, 1, a))),
    )


def matmul(a: Operand, b: Operand) -> Tensor:
    """Y = A B, so dA = dY Bᵀ and dB = Aᵀ dY. Leading axes are a batch, as in NumPy."""
    a, b = operands(a, b)
    if 0 in (a.ndim, b.ndim) or a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise ValueError(
            f"Cannot multiply shapes {a.shape} @ {b.shape}: the first needs as many "
            "columns as the second has rows."
        )
    if b.ndim == 1:  # a vector on the right is a column
        column = matmul(a, b.reshape(len(b), 1))
        return column.reshape(column.shape[:-1])
    if a.ndim == 1:  # and on the left, a row
        row = matmul(a.reshape(1, len(a)), b)
        return row.reshape(*row.shape[:-2], row.shape[-1])
    if a.ndim > 2 and b.ndim == 2:  # a batch times one matrix is one taller product
        rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
        return matmul(rows, b).reshape(*a.shape[:-1], b.shape[-1])
    return record(
        a.data @ b.data, (a, lambda dy, y: dy @ b.mT), (b, lambda dy, y: a.mT @ dy)
    )
