"""Softmax and cross-entropy, with one exponential and few passes over memory."""

from functools import partial
from typing import Any

import numpy as np

from ..backend import Array, move
from ..extras.twins import twin_of
from ..ops import reductions
from ..tensor import Operand, Tensor
from .linear import as_rows, row_sums
from .output import SAFE
from .switch import record_unary, usual


def unshifted(x: Tensor, axis: int, mask: Operand) -> Array | None:
    """eˣ / Σ eˣ, with no search for the largest x, which is slow along a short axis.

    It is None if a sum turns out too large or too small. It is also None on a GPU,
    which would have to wait for that check.
    """
    if x.device != "cpu":
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        y = np.exp(x.data, order="C")
        if mask is not None:
            y *= reductions.as_mask(mask, x).data
        total = row_sums(y) if axis in (-1, x.ndim - 1) else y.sum(axis, keepdims=True)
    if not SAFE > total.max() >= total.min() > 1 / SAFE:
        return None
    y /= total
    return y


@twin_of(reductions.softmax)
def softmax(x: Tensor, axis: int = -1, mask: Operand = None) -> Any:
    """y = eˣ / Σ eˣ, so dx = y (dy - Σ y dy). The sum is a dot product."""
    if not (usual(x) and x.ndim and isinstance(axis, int | np.integer)):
        return NotImplemented
    x = reductions.masked(x, mask)
    if (y := unshifted(x, axis, None)) is None:
        return NotImplemented

    def backward(dy: Array) -> Array:
        dx = dy - x.xp.vecdot(y, dy, axis=axis, keepdims=True)
        dx *= y
        return dx

    plain = partial(reductions.softmax, axis=axis)
    return record_unary("softmax", y, x, backward, plain)


def surprisal(logits: Tensor, ids: np.ndarray, share: float) -> Any:
    """With z = x - max x, loss = log Σ eᶻ - (1 - ε) z_target - ε mean(z).

    So dx = (softmax(z) - (1 - ε) onehot - ε / V) dy, from the same eᶻ.
    """
    if not usual(logits):
        return NotImplemented
    xp, rows = logits.xp, as_rows(logits.data)
    targets = xp.arange(len(rows)), move(ids.reshape(-1), logits.device)
    z = reductions.shifted(Tensor.wrap(rows), 1)
    gold = (1 - share) * z[targets] + share * z.mean(axis=1) if share else z[targets]
    e = xp.exp(z, out=z)
    total = xp.maximum(row_sums(e), 1)  # it is less only if every logit is -∞

    def backward(dy: Array) -> Array:
        dy = dy.reshape(-1, 1)
        dx = e * (dy / total)
        dx[targets] -= (1 - share) * dy[:, 0]
        if share:
            dx -= share / e.shape[1] * dy
        return dx.reshape(logits.shape)

    def plain(x: Tensor) -> Tensor:
        log_p = reductions.log_softmax(x.reshape(rows.shape))
        spread = share * log_p.mean(1) if share else 0
        return ((share - 1) * log_p[targets] - spread).reshape(ids.shape)

    losses = (xp.log(total[:, 0]) - gold).reshape(ids.shape)
    return record_unary("surprisal", losses, logits, backward, plain)
