"""More ways to move elements about. Each is a reshape, a transpose or an index."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import ops
from ..tensor import Axis, Operand, Tensor

PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def expand_dims(x: Operand, axis: int | Sequence[int]) -> Tensor:
    """x with a new axis of length 1 at that place."""
    (x,) = ops.operands(x)
    return ops.reshape(x, x.xp.expand_dims(x.data, axis).shape)


def flatten(x: Tensor, start_axis: int, end_axis: int) -> Tensor:
    """Merge the axes from start_axis to end_axis, both included, into one."""
    shape = x.shape or (1,)
    start, end = (normalize_axis_index(i, len(shape)) for i in (start_axis, end_axis))
    if start > end:
        raise ValueError(
            f"flatten's start_axis, {start}, is after its end_axis, {end}."
        )
    merged = math.prod(shape[start : end + 1])
    return ops.reshape(x, (*shape[:start], merged, *shape[end + 1 :]))


def moveaxis(
    x: Operand, source: int | Sequence[int], destination: int | Sequence[int]
) -> Tensor:
    """x with the axis `source` moved to the place `destination`."""
    (x,) = ops.operands(x)
    numbered = np.empty(range(x.ndim))  # axis i has length i, so a shape is an order
    return ops.transpose(x, np.moveaxis(numbered, source, destination).shape)


def flip(x: Operand, axis: Axis = None) -> Tensor:
    """x in reverse order along that axis, or along all axes."""
    (x,) = ops.operands(x)
    axes = axes_of(x, axis)
    steps = [-1 if i in axes else 1 for i in range(x.ndim)]
    return ops.getitem(x, tuple(slice(None, None, step) for step in steps))


def axes_of(x: Tensor, axis: Axis) -> tuple[int, ...]:
    """The axes that an `axis` argument names, counted from 0."""
    return normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)


def rearranged(x: Operand, move: Callable[[np.ndarray], np.ndarray]) -> Tensor:
    """Number the elements, let NumPy rearrange the numbers, and index x with them.

    The numbers start at 1, so that where NumPy fills in a 0, a zero is fetched.
    """
    (x,) = ops.operands(x)
    numbers = move(np.arange(1, x.size + 1).reshape(x.shape))
    return ops.concatenate([ops.constant([0], x), x.reshape(-1)])[numbers]


def repeat(x: Operand, repeats: Operand, axis: int | None = None) -> Tensor:
    """[a, b] becomes [a, a, b, b]."""
    return rearranged(x, lambda numbers: np.repeat(numbers, repeats, axis))


def tile(x: Operand, reps: int | Sequence[int]) -> Tensor:
    """[a, b] becomes [a, b, a, b]."""
    return rearranged(x, lambda numbers: np.tile(numbers, reps))


def roll(x: Operand, shift: int | Sequence[int], axis: Axis = None) -> Tensor:
    """[a, b, c] becomes [c, a, b]."""
    return rearranged(x, lambda numbers: np.roll(numbers, shift, axis))


def diag(x: Operand, k: int = 0) -> Tensor:
    """A matrix's k-th diagonal, or the matrix with a vector on that diagonal."""
    return rearranged(x, lambda numbers: np.diag(numbers, k))


def pad(
    x: Operand, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0
) -> Tensor:
    """`pad_width` has a pair (before, after) for each axis, or one for all of them."""
    if mode not in PAD_MODES:
        raise ValueError(f"pad has no mode {mode!r}; choose {', '.join(PAD_MODES)}.")
    y = rearranged(x, lambda numbers: np.pad(numbers, pad_width, mode))
    if not np.any(constant_values):
        return y
    if mode != "constant":
        raise ValueError(f"pad with mode {mode!r} has no use for constant_values.")
    inside = np.ones(ops.operands(x)[0].shape, y.dtype)
    border = np.pad(inside, pad_width, constant_values=constant_values)
    return ops.where(np.pad(inside, pad_width), y, border)


def tril(x: Operand, k: int = 0) -> Tensor:
    """Zeros above the k-th diagonal of each matrix."""
    (x,) = ops.operands(x)
    return ops.where(np.tril(np.ones(x.shape[-2:], bool), k), x, ops.constant(0, x))


def triu(x: Operand, k: int = 0) -> Tensor:
    """Zeros below the k-th diagonal of each matrix."""
    (x,) = ops.operands(x)
    return ops.where(np.triu(np.ones(x.shape[-2:], bool), k), x, ops.constant(0, x))


def take_along_axis(x: Operand, indices: Operand, axis: int | None = -1) -> Tensor:
    """PyTorch's gather. For axis 1 of a matrix, y[i, j] = x[i, indices[i, j]]."""
    (x,), indices = ops.operands(x), Tensor(indices)
    if axis is None:
        x, axis = x.reshape(-1), 0
    if indices.dtype.kind not in "iu" or indices.ndim != x.ndim:
        raise ValueError(
            f"take_along_axis needs integer indices with {x.ndim} axes, as many as the "
            f"tensor has; these are {indices.dtype} with shape {indices.shape}."
        )
    index: list[Any] = list(np.indices(x.shape, sparse=True))
    index[normalize_axis_index(axis, x.ndim)] = indices
    return ops.getitem(x, tuple(index))
