"""Luong's attention, over the whole source or a window of it (2015, section 3)."""

from typing import Literal, get_args

import numpy as np

from ..ops import constant, exp, minimum, scatter, sigmoid, tanh
from ..tensor import Operand, Tensor
from .attention import Attention, attend
from .layers import Linear
from .module import uniform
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
        for value, kind in [(score, ScoreName), (span, Span), (gaussian, Gaussian)]:
            if value not in get_args(kind):
                raise ValueError(f"{value!r} is none of {', '.join(get_args(kind))}.")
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
        mask, keys = self.checked(query, memory, mask, keys)
        lengths = mask.sum(axis=1)
        p = self.position(query, lengths, step)[:, None]  # (B, 1)
        s, inside = self.around(p, lengths)  # (B, W)

        # Gather the window: nothing below works on the rest. A place that lies outside
        # the sentence reads word 0 instead, and is masked.
        index = (np.arange(len(query))[:, None], (s * inside).data)
        values = memory[index]  # (B, W, D)
        scores = self.score(query[:, None], keys[index])  # (B, 1, W)
        if self.span == "local-m":
            context, weights = attend(scores, values, inside[:, None])
        else:
            context, weights = self.favour_near(scores, values, inside[:, None], s - p)
        # For pictures, put the window's weights back in their places, (B, S).
        return context[:, 0], scatter(memory[:, :, 0], [(index, weights[:, 0])])

    def around(self, p: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        """The W = 2 window + 1 places s around p, and which are inside the sentence."""
        last = lengths[:, None] - 1
        s = minimum(p.astype(int), last) + np.arange(-self.window, self.window + 1)
        return s, (s >= 0) & (s <= last)

    def favour_near(
        self, scores: Tensor, values: Tensor, mask: Tensor, distance: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`attend` with the Gaussian exp(-(s - p)² / 2σ²), σ = window / 2 (eq. 10)."""
        sigma = self.window / 2
        log_gaussian = (-(distance**2) / (2 * sigma**2))[:, None]  # (B, 1, W)
        if self.gaussian == "bias":
            return attend(scores + log_gaussian, values, mask)
        _, weights = attend(scores, values, mask)
        weights = weights * exp(log_gaussian)
        return weights @ values, weights
