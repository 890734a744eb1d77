"""PyTorch's Transformer encoder. With a causal mask, it is also a language model."""

from copy import deepcopy
from typing import Any

from ...tensor import Tensor
from ..creation import FACTORIES
from . import functional as F
from .layers import Dropout, LayerNorm, Linear, MultiheadAttention
from .module import Module, ModuleList


class TransformerEncoderLayer(Module):
    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        *,
        batch_first: bool = False,
        norm_first: bool = False,
    ) -> None:
        D, inner = d_model, dim_feedforward
        self.self_attn = MultiheadAttention(D, nhead, dropout, batch_first=batch_first)
        self.linear1, self.linear2 = Linear(D, inner), Linear(inner, D)
        self.norm1, self.norm2 = LayerNorm(D), LayerNorm(D)
        self.dropout, self.norm_first = Dropout(dropout), norm_first
        self.activation = {"relu": F.relu, "gelu": F.gelu}.get(activation, activation)

    def forward(
        self, src: Tensor, src_mask: Any = None, src_key_padding_mask: Any = None
    ) -> Tensor:
        def attend(x: Tensor) -> Tensor:
            return self.self_attn(x, x, x, src_key_padding_mask, False, src_mask)[0]

        def feed_forward(x: Tensor) -> Tensor:
            return self.linear2(self.dropout(self.activation(self.linear1(x))))

        x, drop = src, self.dropout
        for f, norm in (attend, self.norm1), (feed_forward, self.norm2):
            x = x + drop(f(norm(x))) if self.norm_first else norm(x + drop(f(x)))
        return x


class TransformerEncoder(Module):
    """As in PyTorch, all the layers start with the same weights."""

    def __init__(self, encoder_layer: Any, num_layers: int, norm: Any = None) -> None:
        self.layers = ModuleList(deepcopy(encoder_layer) for _ in range(num_layers))
        self.norm = norm

    def forward(
        self, src: Tensor, mask: Any = None, src_key_padding_mask: Any = None
    ) -> Tensor:
        for layer in self.layers:
            src = layer(src, mask, src_key_padding_mask)
        return src if self.norm is None else self.norm(src)


class Transformer:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("Use TransformerEncoder, and a decoder of MultiheadAttention.")

    @staticmethod
    def generate_square_subsequent_mask(sz: int, **options: Any) -> Tensor:
        return FACTORIES["full"]((sz, sz), -float("inf"), **options).triu(1)
