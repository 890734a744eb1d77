"""Llama (Touvron et al. 2023): the design of most open language models today.

Before: GPT-2 adds a learned vector for each position, and caches the keys and values of
every head.

What changed: every part of the block, and none of its wiring. Rotary positions put the
distance into the score; several heads share their keys and values; RMSNorm replaces
LayerNorm; the feed-forward layer is gated; and there are no biases. Each has its own
file in tinyattn/nn/. SmolLM2 (Allal et al. 2025) is a small model of this design.
Llama 3.1 was made to read longer texts by slowing down the slowest of its rotations.

Departures: the published files rotate element i of a head with element i + d/2.
We rotate neighbours, as the paper does, and reorder the weights to match.
"""

import re
from typing import Any, ClassVar

import numpy as np

from tinyattn import nn

from ..blocks import Block
from ..lm import LanguageModel
from .published import Config, Published, RMSResidual, Weights, option

# The settings that config.json keeps under rope_scaling, and their keys there.
SLOWING = {
    "slowing": "factor",
    "first_context": "original_max_position_embeddings",
    "few_turns": "low_freq_factor",
    "many_turns": "high_freq_factor",
}
ROTATED = r"\.[qk]_(proj|norm)\."  # the weights with a row for each rotated element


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
        slowing: how many times more slowly the slow pairs turn; 1 changes nothing
        first_context: the context before it was made longer
        few_turns: a pair with fewer turns than this in the first context is slow
        many_turns: a pair with more turns than this keeps its speed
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
        slowing: float = 1.0,
        first_context: int = 8192,
        few_turns: float = 1.0,
        many_turns: float = 4.0,
    ) -> None:
        super().__init__(
            vocab_size, width, layers=0, positions="none", dropout=dropout, tied=tied
        )
        if not (slowing >= 1 and few_turns < many_turns):
            raise ValueError("It needs slowing >= 1, and few_turns < many_turns.")
        theta = base ** (-np.arange(0, head_width, 2) / head_width)
        turns = first_context * theta / (2 * np.pi)  # of each pair
        fast = np.interp(turns, [few_turns, many_turns], [0, 1])
        speeds = fast + (1 - fast) / slowing
        for _ in range(layers):
            attention = nn.GroupedQueryAttention(
                width, heads, kv_heads, head_width=head_width, bias=False
            )
            attention.score = nn.Rotary(base, speeds)
            self.decoder.blocks.append(LlamaBlock(width, attention, ffn, eps, dropout))
        self.decoder.norm = nn.RMSNorm(width, eps)
        self.head_width = head_width

    # The rest is for reading and writing the published files.

    ARCHITECTURES: ClassVar[tuple[str, ...]] = ("LlamaForCausalLM",)
    KEYS = {
        "width": "hidden_size",
        "heads": "num_attention_heads",
        "kv_heads": "num_key_value_heads",
        "head_width": "head_dim",
        "layers": "num_hidden_layers",
        "ffn": "intermediate_size",
        "base": "rope_theta",
        "context": "max_position_embeddings",
        "eps": "rms_norm_eps",
        "tied": "tie_word_embeddings",
    }
    UNUSED = r"rotary_emb\.inv_freq$"
    NAMES = {
        "^model.embed_tokens": "^embedding",
        "^model.layers": "^decoder.blocks",
        "input_layernorm": "around_self.norm",
        "self_attn.q_proj": "self_attention.query",
        "self_attn.k_proj": "self_attention.key",
        "self_attn.v_proj": "self_attention.value",
        "self_attn.o_proj": "self_attention.output",
        "post_attention_layernorm": "around_ffn.norm",
        "mlp.gate_proj": "feed_forward.gate",
        "mlp.up_proj": "feed_forward.widen",
        "mlp.down_proj": "feed_forward.narrow",
        "^model.norm": "^decoder.norm",
        "^lm_head": "^output",
    }

    @classmethod
    def settings(cls, config: Config) -> dict[str, Any]:
        option(config, "hidden_act", "silu", "swish")
        option(config, "attention_bias", False)
        option(config, "mlp_bias", False)
        option(config, "rope_interleaved", False)
        rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
        config = {**config, **rope}
        option(config, "partial_rotary_factor", 1)
        kind = "rope_type" if "rope_type" in config else "type"  # its older name
        slowed = (
            SLOWING if option(config, kind, "default", "llama3") == "llama3" else {}
        )
        width, heads = config["hidden_size"], config["num_attention_heads"]
        usual = {"kv_heads": heads, "head_width": width // heads, "base": 10_000}
        usual |= {"context": 2048, "eps": 1e-6, "tied": False}
        needed = {"layers": "num_hidden_layers", "ffn": "intermediate_size"} | slowed
        found = {ours: config[theirs] for ours, theirs in needed.items()}
        return usual | super().settings(config) | found

    @classmethod
    def config(cls, settings: Config) -> dict[str, Any]:
        rope = {theirs: settings[ours] for ours, theirs in SLOWING.items()}
        scaling = rope | {"rope_type": "llama3"} if settings["slowing"] > 1 else None
        return super().config(settings) | {"rope_scaling": scaling}

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        if re.search(ROTATED, name):
            halves = weight.reshape(-1, 2, self.head_width // 2, *weight.shape[1:])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        return super().converted(name, weight)

    def restored(self, name: str, weight: np.ndarray) -> tuple[str, np.ndarray]:
        name, weight = super().restored(name, weight)
        if re.search(ROTATED, name):
            pairs = weight.reshape(-1, self.head_width // 2, 2, *weight.shape[1:])
            weight = pairs.swapaxes(1, 2).reshape(weight.shape)
        return name, weight
