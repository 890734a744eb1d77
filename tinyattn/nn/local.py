"""Luong's attention, over the whole source or a window of it (2015, section 3)."""

from functools import partial
from typing import Literal, get_args

import numpy as np

from .. import fused
from ..ops import constant, exp, minimum, sigmoid, tanh
from ..tensor import Operand, Tensor
from .attention import Attention, attend
from .extras.checks import expect, one_of, token_mask
from .layers import Linear
from .parameter import uniform
from .scores import Additive, Dot, General, Location, Score

ScoreName = Literal["dot", "general", "concat", "location"]
Span = Literal["global", "local-m", "local-p"]
Gaussian = Literal["bias", "product"]


def make_score(name: ScoreName, size: int) -> Score:
    if name == "dot":
        return Dot()
    if name == "general":
        return General(size)
    return Additive(size, size, size) if name == "concat" else Location(size)


class LuongAttention(Attention):
    """Local attention reads only positions p - window to p + window.

    For local-m, p is the decoder's step. For local-p it is predicted, and a Gaussian
    around p favours the near positions; only through the Gaussian can p learn. As a
    "bias" it goes inside the softmax. As the paper's "product" it multiplies the
    weights afterwards, and they no longer sum to 1.
    """

    def __init__(
        self,
        size: int,
        score: ScoreName = "general",
        span: Span = "global",
        window: int = 3,
        gaussian: Gaussian = "bias",
    ) -> None:
        one_of("score", score, get_args(ScoreName))
        one_of("span", span, get_args(Span))
        one_of("gaussian", gaussian, get_args(Gaussian))
        if span != "global" and (score == "location" or window < 1):
            raise ValueError(
                "Local attention needs a window of 1 or more, and the score dot, "
                "general or concat."
            )
        super().__init__(make_score(score, size))
        self.span, self.window, self.gaussian = span, window, gaussian
        if span == "local-p":
            self.W_p = Linear(size, size, bias=False)
            self.v_p = uniform(size, fan_in=size)

    def position(self, query: Tensor, lengths: np.ndarray, step: Operand) -> Tensor:
        """The window's centre, (B,): p = t, or p = S sigmoid(vᵀ tanh(W h)) (eq. 9)."""
        if self.span == "local-m":
            return constant(np.minimum(step, lengths - 1), query)
        return sigmoid(tanh(self.W_p(query)) @ self.v_p) * lengths

    def forward(
        self,
        query: Tensor,
        memory: Tensor,
        mask: Operand = None,
        keys: Tensor | None = None,
        step: Operand = 0,
    ) -> tuple[Tensor, Tensor]:
        """As `Attention`. `step` counts the decoder's steps from 0, for local-m."""
        if self.span == "global":
            return super().forward(query, memory, mask, keys)
        lengths = token_mask(mask, memory).sum(axis=1)
        expect("a query", query, len(memory), "width")
        keys = self.score.keys(memory) if keys is None else keys
        p = self.position(query, lengths, step)
        gaussian = self.gaussian if self.span == "local-p" else None
        return attend_near(
            self.score, query, keys, memory, lengths, p, self.window, gaussian
        )


@fused.twin(partial(fused.attend_near, (Additive, Dot, General)))
def attend_near(
    score: Score,
    query: Tensor,
    keys: Tensor,
    memory: Tensor,
    lengths: np.ndarray,
    p: Tensor,
    window: int,
    gaussian: Gaussian | None,
) -> tuple[Tensor, Tensor]:
    """Attention to the positions s that lie within `window` of p (section 3.2)."""
    s, last = np.arange(memory.shape[1]), lengths[:, None, None] - 1
    p = p[:, None, None]
    centre = minimum(p.astype(int), last)
    inside = (abs(s - centre) <= window) & (s <= last)  # (B, 1, S)
    log_gaussian = -((p - s) ** 2) / (2 * (window / 2) ** 2)  # eq. 10; σ = window / 2

    scores = score(query[:, None], keys)  # (B, 1, S)
    if gaussian == "bias":
        scores = scores + log_gaussian
    context, weights = attend(scores, memory, inside)
    if gaussian == "product":
        weights = weights * exp(log_gaussian)
        context = weights @ memory
    return context[:, 0], weights[:, 0]
