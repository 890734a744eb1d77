"""The linear layer, and the gradients of weights that are used many times."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backend import Array, module_of
from ..extras.blocks import BLOCK
from ..tensor import Tensor
from .deferred import DeferredGradient
from .switch import record_twin, usual
from .tiles import times_weight

THIN = 256  # a gradient's product is deferred if it has fewer rows than this
FEW = 6  # the most rows that `in_strips` is used for
SMALL = 900_000  # the most multiplications in one strip's product


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """Y = X Wᵀ + b, with every leading axis of X folded into its rows.

    Y_ni = Σ_j X_nj W_ij + b_i. Each X_nj feeds row n of Y, and each W_ij and b_i feeds
    column i, so dX = dY W, dW = dYᵀ X and db = Σ_n dY_n.
    """
    inputs = [x, weight] if bias is None else [x, weight, bias]
    if not usual(*inputs):
        return NotImplemented
    shape, w = x.data.shape, weight.data
    if not (shape and w.shape[1:] == shape[-1:]):
        return NotImplemented
    if bias is not None and bias.data.shape != w.shape[:1]:
        return NotImplemented
    rows = x.data.reshape(-1, shape[-1])
    y = in_strips(rows, w.T) if 1 < len(rows) <= FEW else times_weight(rows, w.T)
    if bias is not None:
        y += bias.data

    def backward(dy: Array) -> list[Array]:
        dy = as_rows(dy)
        dx = times_weight(dy, w).reshape(shape) if x.requires_grad else None
        dw = product(dy, rows) if weight.requires_grad else None
        if bias is None:
            return [dx, dw]
        return [dx, dw, bias_gradient(dy) if bias.requires_grad else None]

    return record_twin("linear", [y.reshape(*shape[:-1], -1)], inputs, backward)[0]


def in_strips(rows: Array, matrix: Array) -> Array:
    """rows @ matrix, a strip of columns at a time: for a few rows, as in beam search.

    BLAS first copies a large product's matrix into another layout, which takes longer
    than multiplying a few rows by it. With AVX-512 it does not copy a small product's.
    """
    width = SMALL // rows.size
    if not (500 < width < matrix.shape[1] and isinstance(matrix, np.ndarray)):
        return rows @ matrix
    starts = range(0, matrix.shape[1], width)
    return np.concatenate([rows @ matrix[:, i : i + width] for i in starts], axis=1)


def product(a: Array, b: Array) -> Array | Tensor:
    """Compute Aᵀ B now.

    If A has few rows, defer it, so that several small products become one.
    """
    thin = a.shape[-2] < (THIN if a.ndim == 2 else 2)
    if not thin or a.shape[:-2] != b.shape[:-2]:
        return a.swapaxes(-1, -2) @ b
    shape = (*a.shape[:-2], a.shape[-1], b.shape[-1])
    return DeferredGradient(shape, a.dtype, {products: [(a, b)]})


def products(pairs: list[tuple[Array, Array]]) -> Array:
    """Σ_t A_tᵀ B_t = [A_1; A_2; ...]ᵀ [B_1; B_2; ...]: one large product."""
    a, b = (joined(side) for side in zip(*pairs, strict=True))
    return a.swapaxes(-1, -2) @ b


def bias_gradient(dy: Array) -> Array | Tensor:
    """The sum of the rows, deferred like `product` unless they are costly to join."""
    if len(dy) >= THIN or dy.size > BLOCK:
        return column_sums(dy)
    return DeferredGradient(dy.shape[1:], dy.dtype, {sums: [dy]})


def sums(blocks: list[Array]) -> Array:
    return column_sums(joined(blocks))


def joined(blocks: Sequence[Array]) -> Array:
    if len(blocks) == 1:
        return blocks[0]
    return module_of(blocks[0]).concatenate(blocks, axis=-2)


def as_rows(x: Array) -> Array:
    return x.reshape(-1, x.shape[-1])


@functools.lru_cache(maxsize=32)
def ones(xp: Any, count: int, dtype: Any) -> Array:
    """Cached, because on a GPU making the ones costs as much as the sum itself."""
    return xp.ones(count, dtype)


def column_sums(x: Array) -> Array:
    """x.sum(0) as a product with ones, which BLAS does several times faster."""
    return ones(module_of(x), len(x), x.dtype) @ x


def row_sums(x: Array) -> Array:
    sums = as_rows(x) @ ones(module_of(x), x.shape[-1], x.dtype)
    return sums.reshape(*x.shape[:-1], 1)


@functools.lru_cache(maxsize=32)
def shares(xp: Any, count: int, dtype: Any) -> Array:
    return xp.full((count, 1), 1 / count, dtype)


def row_means(rows: Array) -> Array:
    return rows @ shares(module_of(rows), rows.shape[1], rows.dtype)


def mean_squares(rows: Array) -> Array:
    if type(rows) is not np.ndarray:
        return row_means(rows * rows)
    return np.vecdot(rows, rows)[:, None] / rows.shape[1]
