"""Attention in which several heads share their keys and values."""

import numpy as np

from ..tensor import Operand, Tensor
from .attention import MultiHeadAttention
from .layers import Linear


class GroupedQueryAttention(MultiHeadAttention):
    """head_i = Attention(Q_i, K_g, V_g), where g = ⌊i G / H⌋ (Ainslie et al. 2023).

    A decoder caches only G = `kv_heads` heads of keys and values, instead of H. With
    G = 1 this is multi-query attention (Shazeer 2019).
    """

    def __init__(
        self,
        width: int,
        heads: int,
        kv_heads: int,
        *,
        head_width: int = 0,
        bias: bool = True,
    ) -> None:
        super().__init__(width, heads, head_width=head_width, bias=bias)
        if kv_heads < 1 or heads % kv_heads:
            raise ValueError(f"kv_heads is {kv_heads}; it must divide {heads} heads.")
        self.key = Linear(width, kv_heads * self.head_width, bias)
        self.value = Linear(width, kv_heads * self.head_width, bias)

    def read(
        self, query: Tensor, keys: Tensor, values: Tensor, mask: Operand = None
    ) -> tuple[Tensor, Tensor]:
        group = np.arange(self.heads) * keys.shape[1] // self.heads  # of each head
        return super().read(query, keys[:, group], values[:, group], mask)
