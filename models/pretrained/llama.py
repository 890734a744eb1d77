"""Llama (Touvron et al. 2023): the design of most open language models today.

Before: GPT-2 adds a learned vector for each position, and caches the keys and values of
every head.

What changed: every part of the block, and none of its wiring. Rotary positions put the
distance into the score; several heads share their keys and values; RMSNorm replaces
LayerNorm; the feed-forward layer is gated; and there are no biases. Each has its own
file in tinyattn/nn/. SmolLM2 (Allal et al. 2025) is a small model of this design.

Departures: the published files rotate element i of a head with element i + d/2.
We rotate neighbours, as the paper does, and reorder the weights to match.
"""

from typing import Any

import numpy as np

from tinyattn import nn

from ..blocks import Block
from ..lm import LanguageModel
from .published import Config, Published, RMSResidual, Weights, option


class LlamaBlock(Block):
    """The wiring is that of `Block`. Only the parts are new."""

    def __init__(
        self,
        width: int,
        attention: nn.MultiHeadAttention,
        ffn: int,
        eps: float,
        dropout: float,
    ) -> None:
        self.self_attention = attention
        self.around_self = RMSResidual(width, eps, dropout)
        self.feed_forward = nn.GatedFeedForward(width, ffn)  # type: ignore[method-assign]
        self.around_ffn = RMSResidual(width, eps, dropout)


class Llama(Published, LanguageModel):
    """A decoder-only Transformer with rotary positions and grouped-query attention.

    Settings:
        width: size of the embeddings and of every layer
        heads: attention heads
        kv_heads: heads of keys and values, which the heads share
        head_width: size of each head's queries, keys and values
        layers: number of blocks
        ffn: size inside the feed-forward layers
        base: of the rotary angles; a larger one turns more slowly
        context: the most tokens that it was trained to read
        eps: added to the mean square in RMSNorm
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 576,
        heads: int = 9,
        kv_heads: int = 3,
        head_width: int = 64,
        layers: int = 30,
        ffn: int = 1536,
        base: float = 100_000.0,
        context: int = 8192,
        eps: float = 1e-5,
        dropout: float = 0.0,
        tied: bool = True,
    ) -> None:
        super().__init__(
            vocab_size, width, layers=0, positions="none", dropout=dropout, tied=tied
        )
        for _ in range(layers):
            attention = nn.GroupedQueryAttention(
                width, heads, kv_heads, head_width=head_width, bias=False
            )
            attention.score = nn.Rotary(base)
            self.decoder.blocks.append(LlamaBlock(width, attention, ffn, eps, dropout))
        self.decoder.norm = nn.RMSNorm(width, eps)
        self.head_width = head_width

    # The rest is for reading the published files.

    ARCHITECTURES = ("LlamaForCausalLM",)
    UNUSED = r"rotary_emb\.inv_freq$"
    NAMES = {
        r"^model\.embed_tokens": "embedding",
        r"^model\.layers": "decoder.blocks",
        r"input_layernorm": "around_self.norm",
        r"self_attn\.q_proj": "self_attention.query",
        r"self_attn\.k_proj": "self_attention.key",
        r"self_attn\.v_proj": "self_attention.value",
        r"self_attn\.o_proj": "self_attention.output",
        r"post_attention_layernorm": "around_ffn.norm",
        r"mlp\.gate_proj": "feed_forward.gate",
        r"mlp\.up_proj": "feed_forward.widen",
        r"mlp\.down_proj": "feed_forward.narrow",
        r"^model\.norm": "decoder.norm",
        r"^lm_head": "output",
    }

    @staticmethod
    def settings(config: Config) -> dict[str, Any]:
        option(config, "hidden_act", "silu", "swish")
        option(config, "attention_bias", False)
        option(config, "mlp_bias", False)
        option(config, "rope_interleaved", False)
        option(config, "rope_scaling", None)
        rope = {**config, **(config.get("rope_parameters") or {})}  # in newer files
        option(rope, "rope_type", "default")
        option(rope, "type", "default")  # its older name
        option(rope, "partial_rotary_factor", 1)
        width, heads = config["hidden_size"], config["num_attention_heads"]
        return {
            "width": width,
            "heads": heads,
            "kv_heads": config.get("num_key_value_heads") or heads,
            "head_width": config.get("head_dim") or width // heads,
            "layers": config["num_hidden_layers"],
            "ffn": config["intermediate_size"],
            "base": rope.get("rope_theta", 10_000),
            "context": config.get("max_position_embeddings", 2048),
            "eps": config.get("rms_norm_eps", 1e-6),
            "tied": config.get("tie_word_embeddings", False),
        }

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            halves = weight.reshape(-1, 2, self.head_width // 2, self.width)
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        return super().converted(name, weight)
