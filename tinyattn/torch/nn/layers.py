"""The layers whose arguments or attributes differ from those of tinyattn's own."""

from typing import Any, Self

import numpy as np

from ... import nn
from ...nn.extras import init
from ...nn.extras.checks import check_heads, expect
from ...ops import split
from ...tensor import Operand, Tensor
from . import functional as F
from .module import Module


class Linear(Module, nn.Linear):
    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, **to: Any
    ) -> None:
        super().__init__(in_features, out_features, bias)
        self.in_features, self.out_features = in_features, out_features
        self.to(**to)


class Embedding(Module, nn.Embedding):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: Any = None,
        **to: Any,
    ) -> None:
        super().__init__(num_embeddings, embedding_dim, padding_idx=padding_idx)
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.to(**to)

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, padding_idx: Any = None
    ) -> Self:
        layer = cls(len(embeddings), embeddings.shape[1], padding_idx)
        layer.weight = nn.Parameter(embeddings, requires_grad=not freeze)
        return layer


class LayerNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
    ) -> None:
        self.normalized_shape = tuple(np.ravel(normalized_shape).tolist())
        self.eps = eps
        ones = np.ones(self.normalized_shape, np.float32)
        self.weight = nn.Parameter(ones) if elementwise_affine else None
        self.bias = nn.Parameter(0 * ones) if elementwise_affine and bias else None

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)


class Dropout(Module):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.p, self.training)


class MultiheadAttention(Module):
    """One matrix holds W_Q, W_K and W_V. In a boolean mask, True means "hidden"."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        *,
        batch_first: bool = False,
    ) -> None:
        check_heads(num_heads, embed_dim)
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.dropout, self.batch_first = dropout, batch_first
        zeros = np.zeros((3 * embed_dim, embed_dim), np.float32)
        self.in_proj_weight = init.xavier_uniform_(nn.Parameter(zeros))
        self.in_proj_bias = nn.Parameter(zeros[:, 0]) if bias else None
        self.out_proj = Linear(embed_dim, embed_dim, bias)
        if self.out_proj.bias is not None:
            init.zeros_(self.out_proj.bias)

    def heads(self, x: Tensor, i: int) -> Tensor:
        """The queries, keys or values, for i = 0, 1 or 2: (B, H, T or S, D / H)."""
        W, b = self.in_proj_weight, self.in_proj_bias
        y = F.linear(x, split(W, 3)[i], None if b is None else split(b, 3)[i])
        return y.reshape(*x.shape[:-1], self.num_heads, -1).swapaxes(-2, -3)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Operand = None,
        need_weights: bool = True,
        attn_mask: Operand = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,  # only a hint about `attn_mask`
    ) -> tuple[Tensor, Tensor | None]:
        if is_causal and attn_mask is None:
            raise ValueError("is_causal only describes attn_mask, so pass that too.")
        swap = query.ndim == 3 and not self.batch_first
        inputs = [x.swapaxes(0, 1) if swap else x for x in (query, key, value)]
        q, k, v = (self.heads(x, i) for i, x in enumerate(inputs))
        masks = []
        if attn_mask is not None:  # (T, S), or (B H, T, S)
            heads = q.shape[:-2] if attn_mask.ndim == 3 else ()
            masks.append(attn_mask.reshape(*heads, q.shape[-2], k.shape[-2]))
        if key_padding_mask is not None:
            expect("key_padding_mask", key_padding_mask, *inputs[1].shape[:-1])
            masks.append(key_padding_mask[..., None, None, :])
        masks = [~mask if mask.dtype == bool else mask for mask in masks]
        y, weights = F.attention(q, k, v, masks, self.dropout * self.training)
        y = self.out_proj(y.swapaxes(-2, -3).reshape(inputs[0].shape))
        if need_weights and average_attn_weights:
            weights = weights.mean(-3)
        return y.swapaxes(0, 1) if swap else y, weights if need_weights else None
