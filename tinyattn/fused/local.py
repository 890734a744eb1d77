"""Local attention that reads only its window, so long sources cost little more."""

from typing import Any

import numpy as np

from ..backend import Array, add_at
from ..ops import exp, minimum, scatter
from ..tensor import Tensor
from .attention import attend
from .deferred import deferred
from .switch import record_twin


def attend_near(
    score: Any,
    query: Tensor,
    keys: Tensor,
    memory: Tensor,
    lengths: np.ndarray,
    p: Tensor,
    window: int,
    gaussian: str | None,
) -> tuple[Tensor, Tensor]:
    """A masked word has no effect, so gather the W = 2 window + 1 others first.

    A place outside the sentence reads word 0 instead, and is masked.
    """
    p, last = p[:, None], lengths[:, None] - 1
    s = minimum(p.astype(int), last) + np.arange(-window, window + 1)  # (B, W)
    inside = (s >= 0) & (s <= last)
    index = (p.xp.arange(len(query))[:, None], (s * inside).data)
    values = gather(memory, index)  # (B, W, D)
    scores = score(query[:, None], gather(keys, index))  # (B, 1, W)
    if gaussian:
        log_gaussian = (-((s - p) ** 2) / (2 * (window / 2) ** 2))[:, None]
    if gaussian == "bias":
        scores = scores + log_gaussian
    context, weights = attend(scores, values, inside[:, None])
    if gaussian == "product":
        weights = weights * exp(log_gaussian)
        context = weights @ values
    return context[:, 0], scatter(memory[:, :, 0], index, weights[:, 0])


def gather(x: Tensor, index: tuple[Array, ...]) -> Tensor:
    """x[index]. The gradients of all the steps are added into one array of zeros."""

    def backward(dy: Array) -> list[Tensor]:
        return [deferred(x, scattered, (x, index, dy))]

    return record_twin("gather", [x.data[index]], [x], backward)[0]


def scattered(terms: list[tuple[Tensor, Any, Array]]) -> Array:
    like = terms[0][0]
    total = like.xp.zeros(like.shape, like.dtype)
    for _, index, dy in terms:
        add_at(total, index, dy)
    return total
