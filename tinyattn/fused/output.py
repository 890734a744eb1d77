"""The output layer and its loss as one op: the largest cost of a training step."""

import math
from typing import Any

import numpy as np

from ..backend import Array, add_at, module_of, move
from ..extras.blocks import block_size
from ..mode import mode
from ..tensor import Tensor
from . import tiles
from .linear import column_sums, row_sums
from .switch import record_twin, unchanged, usual

BLOCK = 5_500_000  # logits held at a time
STRIP = 320  # tokens of the vocabulary at a time, when tiles are on
SAFE = 1e20  # far inside float32's range


def output_loss(
    linear: type, layer: Any, x: Tensor, ids: np.ndarray, smoothing: float
) -> Any:
    """For each row, z = W x and loss = log Σ eᶻ - (1 - ε) z_target - ε mean(z).

    So dz = softmax(z) - (1 - ε) onehot - ε / V, and dx = dz W and dW = dzᵀ x follow.
    The loss is one number, so both can be computed at once and only scaled by dy
    later. Then the logits need not be kept, and a block of rows at a time will do.

    Every pass over a block of logits is slow, so three kinds are avoided. Softmax's
    division is applied to x and dx, which are smaller. The loss's last two terms are
    W_target x and mean(W) x, which need no z. And on a CPU, each row's largest z is
    subtracted only if eᶻ would otherwise be too large or too small.

    It covers only a layer whose class is exactly `linear`, and which has no bias.
    """
    covered = unchanged(layer, linear) and getattr(layer, "bias", True) is None
    if not (covered and usual(x, layer.weight) and x.ndim == 2):
        return NotImplemented
    if not (isinstance(smoothing, int | float) and 0 <= smoothing <= 1):
        return NotImplemented
    weight, ids, smoothing = layer.weight, np.asarray(ids), float(smoothing)
    xp, rows, w = x.xp, x.data, weight.data
    if ids.shape != x.shape[:1] or w.shape[1:] != x.shape[1:]:
        return NotImplemented
    if ids.dtype.kind not in "iu" or not ((ids >= 0) & (ids < len(w))).all():
        return NotImplemented  # the plain code explains what is wrong
    learning = mode.grad and (x.requires_grad or weight.requires_grad)
    targets = move(ids, x.device)

    mean_w, sum_x, gold = column_sums(w) / len(w), column_sums(rows), w[targets]
    dx = (smoothing - 1) * gold - smoothing * mean_w  # all but softmax's part
    loss = (dx * rows).sum()
    dw = None
    if learning and weight.requires_grad:
        dw = xp.empty(w.shape, w.dtype)
        dw[...] = -smoothing / len(w) * sum_x
        add_at(dw, (targets,), (smoothing - 1) * rows)

    most = 2 * BLOCK if is_tiled(w) else block_size(w, BLOCK)  # each block cuts W anew
    blocks = math.ceil(len(rows) * len(w) / most)
    size = math.ceil(len(rows) / blocks)
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        loss += add_softmax(rows[block], w, dx[block] if learning else None, dw)

    def backward(dy: Array) -> list[Array]:
        return [dx * dy, None if dw is None else dw * dy]

    return record_twin("output_loss", [loss], [x, weight], backward)[0]


def add_softmax(rows: Array, w: Array, dx: Array, dw: Array) -> Array:
    """Add softmax(z) W to dx and softmax(z)ᵀ x to dw, if given. Returns Σ log Σ eᶻ."""
    xp, peak = module_of(rows), 0
    if xp is np:  # a GPU would have to wait for the check
        strips, total, weighted = exponentials(rows, w, dx is not None)
    if xp is not np or not SAFE > total.max() >= total.min() > 1 / SAFE:
        e = rows @ w.T
        peak = e.max(axis=1, keepdims=True)
        e -= peak
        strips, total = [xp.exp(e, out=e)], row_sums(e)
        weighted = None if dx is None else e @ w
    if dx is not None:
        dx += weighted / total
    if dw is not None:
        times_x, start = tiles.times(rows / total), 0
        for e in strips:
            dw[start : start + e.shape[1]] += times_x(e.T)
            start += e.shape[1]
    return (xp.log(total) + peak).sum()


def exponentials(rows: Array, w: Array, learning: bool) -> tuple[Any, Array, Array]:
    """eᶻ in strips of the vocabulary, its row sums, and eᶻ W.

    With tiles a strip is narrow, so that it is still in the cache for each next use.
    """
    size = STRIP if is_tiled(w) else len(w)
    strips, total, weighted = [], 0, 0
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(w), size):
            part = w[start : start + size]
            e = tiles.times(part.T)(rows)
            strips.append(np.exp(e, out=e))
            total += row_sums(e)
            if learning:
                weighted += tiles.times(part)(e)
    return strips, total, weighted


def is_tiled(w: Array) -> bool:
    return tiles.suit(w[:STRIP].T)
