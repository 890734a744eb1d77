"""Qwen2 and Qwen3 (Yang et al. 2024 and 2025): Llama, each with one small change.

Before: Llama has no biases, and nothing limits the size of its attention scores.

What changed: Qwen2, and Qwen2.5 with it, gives the queries, keys and values a bias.
Qwen3 drops that again. It applies RMSNorm to each head's queries and keys, which keeps
the scores from growing during training.

Departures: no sliding window, and no mixture of experts.
"""

from typing import Any

import numpy as np

from tinyattn import Tensor, nn

from .llama import Llama


class Qwen2(Llama):
    """Llama, with a bias for the queries, the keys and the values."""

    ARCHITECTURES = ("Qwen2ForCausalLM",)

    def __init__(self, vocab_size: int, **settings: Any) -> None:
        super().__init__(vocab_size, **settings)
        for attention in (block.self_attention for block in self.decoder.blocks):
            for layer in (attention.query, attention.key, attention.value):
                layer.bias = nn.Parameter(np.zeros(layer.weight.shape[-2], np.float32))


class NormedRotary(nn.Rotary):
    """e_mn = (R_m RMSNorm(q))ᵀ (R_n k) / √d.

    The keys are normalised too, but only once, before they are cached.
    """

    def __init__(self, rotary: Any, head_width: int, eps: float) -> None:
        super().__init__(rotary.base, rotary.speeds)
        self.query_norm = nn.RMSNorm(head_width, eps)
        self.key_norm = nn.RMSNorm(head_width, eps)

    def keys(self, memory: Tensor) -> Tensor:
        return self.key_norm(memory)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return super().forward(self.query_norm(query), keys)


class Qwen3(Llama):
    """Llama, with normalised queries and keys."""

    ARCHITECTURES = ("Qwen3ForCausalLM",)
    NAMES = Llama.NAMES | {
        "self_attn.q_norm": "self_attention.score.query_norm",
        "self_attn.k_norm": "self_attention.score.key_norm",
    }

    def __init__(self, vocab_size: int, eps: float = 1e-6, **settings: Any) -> None:
        super().__init__(vocab_size, eps=eps, **settings)
        for attention in (block.self_attention for block in self.decoder.blocks):
            attention.score = NormedRotary(attention.score, self.head_width, eps)
