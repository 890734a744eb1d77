"""Local attention that reads only its window, so long sources cost little more."""

from typing import Any

import numpy as np

from ..backend import move
from ..ops import exp, scatter
from ..tensor import Tensor
from .attention import attend
from .switch import unchanged, usual


def attend_near(
    wordwise: tuple[type, ...],
    score: Any,
    query: Tensor,
    keys: Tensor,
    memory: Tensor,
    lengths: np.ndarray,
    p: Tensor,
    window: int,
    gaussian: str | None,
) -> Any:
    """A masked word has no effect, so first gather the window: W = 2 window + 1 words.

    Near an end of the source, the W places slide inwards, and those that have left the
    window are masked. W is never more than S, however wide the window is.

    It covers only the classes in `wordwise`, whose score for a word depends neither on
    its place nor on the other words.
    """
    if not (unchanged(score, *wordwise) and usual(query, keys, memory, p)):
        return NotImplemented
    if (query.ndim, keys.ndim, memory.ndim) != (2, 3, 3) or window < 1:
        return NotImplemented
    B, S, _ = memory.shape
    if not (
        keys.shape[:2] == (B, S) and query.shape[:1] == p.shape == lengths.shape == (B,)
    ):
        return NotImplemented
    xp, W = p.xp, min(2 * window + 1, S)
    p, last = p[:, None], move(lengths[:, None] - 1, p.device)
    centre = xp.minimum(p.data.astype(int), last)
    s = xp.clip(centre - window, 0, S - W) + xp.arange(W)  # (B, W)
    inside = (abs(s - centre) <= window) & (s <= last)
    index = (xp.arange(B)[:, None], s)
    values = memory[index]  # (B, W, D)
    scores = score(query[:, None], keys[index])  # (B, 1, W)
    if gaussian:
        log_gaussian = (-((p - Tensor.wrap(s)) ** 2) / (2 * (window / 2) ** 2))[:, None]
    if gaussian == "bias":
        scores = scores + log_gaussian
    attended = attend(scores, values, Tensor.wrap(inside[:, None]))
    if attended is NotImplemented:  # the score's own weights have another dtype
        return NotImplemented
    context, weights = attended
    if gaussian == "product":
        weights = weights * exp(log_gaussian)
        context = weights @ values
    return context[:, 0], scatter(memory[:, :, 0], index, weights[:, 0])
