"""The output layer and its loss as one op: the largest cost of a training step."""

import math
from typing import Any

import numpy as np

from ..backend import Array, module_of, move
from ..mode import mode
from ..tensor import Tensor
from .linear import column_sums, row_sums
from .switch import block_size, record_twin, unchanged, usual

BLOCK = 5_500_000  # logits held at a time
SAFE = 1e20  # far inside float32's range


def output_loss(
    linear: type, layer: Any, x: Tensor, ids: np.ndarray, smoothing: float
) -> Any:
    """For each row, z = W x and loss = log Σ eᶻ - (1 - ε) z_target - ε mean(z).

    So dz = softmax(z) - (1 - ε) onehot - ε / V, and dx = dz W and dW = dzᵀ x follow.
    The loss is one number, so both can be computed at once and only scaled by dy
    later. Then the logits need not be kept, and a block of rows at a time will do.

    Every pass over a block of logits is slow, so three kinds are avoided. Softmax's
    division is applied to x and dx, which are smaller. The mean is mean(z) = mean(W) x,
    which needs no z. And on a CPU, each row's largest z is subtracted only if eᶻ would
    otherwise be too large or too small.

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

    mean_w, sum_x = column_sums(w) / len(w), column_sums(rows)
    loss = -smoothing * (mean_w @ sum_x)
    dx, dw = xp.empty_like(rows), -smoothing / len(w) * sum_x

    blocks = math.ceil(len(rows) * len(w) / block_size(w, BLOCK))
    size = math.ceil(len(rows) / blocks)
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        gold = (xp.arange(len(targets[block])), targets[block])
        z, total, losses = exponentials(rows[block], w, gold, 1 - smoothing)
        loss += losses.sum()
        if learning:
            z[gold] -= (1 - smoothing) * total[:, 0]  # now z = total × (dz + ε / V)
            dx[block] = z @ w / total - smoothing * mean_w
        if learning and weight.requires_grad:
            part = z.T @ (rows[block] / total)
            part += dw
            dw = part

    def backward(dy: Array) -> list[Array]:
        return [dx * dy, dw * dy if weight.requires_grad else None]

    return record_twin("output_loss", [loss], [x, weight], backward)[0]


def exponentials(
    rows: Array, w: Array, gold: tuple[Array, Array], share: float
) -> tuple[Array, Array, Array]:
    """eᶻ up to a factor in each row; its row sums; and log Σ eᶻ - share × z_target."""
    xp = module_of(rows)
    if xp is np:  # a GPU would have to wait for the check
        z = rows @ w.T
        right = z[gold]
        with np.errstate(over="ignore"):
            total = row_sums(np.exp(z, out=z))
        if SAFE > total.max() >= total.min() > 1 / SAFE:
            return z, total, np.log(total[:, 0]) - share * right
    z = rows @ w.T
    right, peak = z[gold], z.max(axis=1)
    z -= peak[:, None]
    total = row_sums(xp.exp(z, out=z))
    return z, total, xp.log(total[:, 0]) + peak - share * right
