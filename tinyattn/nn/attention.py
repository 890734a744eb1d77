"""Attention: softmax(score(Q, K) + bias) V.

Every layer calls `attend`. The layers only choose the score, and what the queries, keys
and values are made from. All of them return `(context, weights)`.
"""

from .. import fused
from ..ops import softmax
from ..tensor import Operand, Tensor
from .extras.checks import check_heads, expect, head_mask, token_mask
from .layers import Linear
from .module import Module
from .scores import Additive, ScaledDot, Score


@fused.twin(fused.attend)
def attend(
    scores: Tensor, values: Tensor, mask: Operand = None
) -> tuple[Tensor, Tensor]:
    """Each query takes an average of the values, weighted by the softmax of its scores.

    Scores are (..., T, S), with any bias already added, and values (..., S, D). A query
    whose keys are all masked gets zero weights and a zero context.
    """
    weights = softmax(scores, axis=-1, mask=mask)  # (..., T, S)
    return weights @ values, weights


def scaled_dot_product_attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Operand = None
) -> tuple[Tensor, Tensor]:
    """softmax(Q Kᵀ / √d) V, for keys of width d (Vaswani et al. 2017, equation 1)."""
    return attend(ScaledDot()(q, k), v, mask)


class Attention(Module):
    """A recurrent decoder's attention: one query per sentence, over its source."""

    def __init__(self, score: Score) -> None:
        self.score = score

    def forward(
        self,
        query: Tensor,
        memory: Tensor,
        mask: Operand = None,
        keys: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Query (B, D), memory (B, S, D), mask (B, S) -> (B, D), weights (B, S).

        In a loop, pass `keys = attention.score.keys(memory)`, computed once before it.
        """
        mask = token_mask(mask, memory)
        expect("a query", query, len(memory), "width")
        keys = self.score.keys(memory) if keys is None else keys
        scores = self.score(query.reshape(len(query), 1, -1), keys)  # (B, 1, S)
        context, weights = attend(scores, memory, mask[:, None])
        return context.reshape(len(query), -1), weights.reshape(len(query), -1)


class AdditiveAttention(Attention):
    """Bahdanau's attention: a small network scores each source word."""

    def __init__(self, query_size: int, memory_size: int, hidden_size: int) -> None:
        super().__init__(Additive(query_size, memory_size, hidden_size))


class MultiHeadAttention(Module):
    """[head_1; ...; head_H] W_O, where head_i attends with its own Q, K and V.

    (Vaswani et al. 2017, section 3.2.2.) One projection serves all the heads: each
    takes a slice of D / H of its outputs.
    """

    def __init__(
        self, width: int, heads: int, *, head_width: int = 0, bias: bool = True
    ) -> None:
        check_heads(heads, heads * head_width or width)
        self.heads, self.head_width = heads, head_width or width // heads
        inner = heads * self.head_width  # usually the width
        self.query = Linear(width, inner, bias)
        self.key = Linear(width, inner, bias)
        self.value = Linear(width, inner, bias)
        self.output = Linear(inner, width, bias)
        self.score: Score = ScaledDot()

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Operand = None
    ) -> tuple[Tensor, Tensor]:
        """Query (B, T, D), key and value (B, S, D) -> (B, T, D), weights (B, H, T, S).

        The mask is (B, T, S), where B or T may be 1.
        """
        return self.read(query, *self.keys_values(key, value), mask)

    def keys_values(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """The half of `forward` that a decoder can cache: K and V, (B, H, S, D / H)."""
        keys = self.score.keys(self.split_heads(self.key(key)))
        return keys, self.split_heads(self.value(value))

    def read(
        self, query: Tensor, keys: Tensor, values: Tensor, mask: Operand = None
    ) -> tuple[Tensor, Tensor]:
        scores = self.score(self.split_heads(self.query(query)), keys)  # (B, H, T, S)
        context, weights = attend(scores, values, head_mask(mask))
        heads = self.head_outputs(context)  # (B, H, T, D / H)
        joined = heads.swapaxes(1, 2).reshape(*query.shape[:2], -1)  # (B, T, D)
        return self.output(joined), weights

    def head_outputs(self, context: Tensor) -> Tensor:
        """It changes nothing. It gives `ta.watch` and `ta.replace` a name to use."""
        return context

    def split_heads(self, x: Tensor) -> Tensor:
        expect("sentences", x, "batch", "length", "width")
        batch, length, width = x.shape
        heads = width // self.head_width
        return x.reshape(batch, length, heads, self.head_width).swapaxes(1, 2)
