"""The text-to-text transfer Transformer: T5 (Raffel et al. 2020).

Before: transformer.py learns one pair of languages, from sentence pairs alone.

What changed: it first learns from plain text, by filling gaps, and every task is text
in and text out: "translate English to French: ..." is the start of the source. In the
layers, a learned bias for the distance replaces the added positions, RMSNorm replaces
LayerNorm, and there are no other biases. Scores are not divided by √d; the initial
weights were made smaller instead. Flan-T5 also gates its feed-forward layers.

Departures: dropout only on the embeddings and on each sublayer's output.
"""

import re
from functools import partial
from typing import Any

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.nest import Nest
from tinyattn.nn.gated import gelu_tanh
from tinyattn.nn.scores import Dot, dot

from ..blocks import Block
from ..transformer import Transformer
from ..translator import Decoded, Ids
from .published import Config, Published, RMSResidual, Weights, option


class T5Score(nn.RelativeBias):
    """e_mn = qᵀ k + b[bucket(n - m)] (section 2.1)."""

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return dot(query, keys) + self.bias(query, keys)


class T5Block(Block):
    """The wiring is that of `Block`. Only the parts are new."""

    def __init__(
        self,
        width: int,
        heads: int,
        head_width: int,
        ffn: int,
        gated: bool,
        eps: float,
        dropout: float,
        score: T5Score,
    ) -> None:
        attention = partial(nn.MultiHeadAttention, head_width=head_width, bias=False)
        self.self_attention = attention(width, heads)
        self.self_attention.score = score
        self.around_self = RMSResidual(width, eps, dropout)
        if score.causal:  # a decoder's block; cross-attention knows no distances
            self.cross_attention = attention(width, heads)
            self.cross_attention.score = Dot()
            self.around_cross = RMSResidual(width, eps, dropout)
        if gated:
            self.feed_forward = nn.GatedFeedForward(width, ffn, gelu_tanh)  # type: ignore[method-assign]
        else:
            self.widen = nn.Linear(width, ffn, bias=False)
            self.narrow = nn.Linear(ffn, width, bias=False)
        self.around_ffn = RMSResidual(width, eps, dropout)


class T5(Published, Transformer):
    """An encoder and a decoder, each with one table of biases for all its layers.

    Settings:
        width: size of the embeddings and of every layer
        heads: attention heads
        head_width: size of each head's queries, keys and values
        layers: depth of the encoder
        decoder_layers: depth of the decoder
        ffn: size inside the feed-forward layers
        gated: gate the feed-forward layers, as Flan-T5 does
        buckets: how many different distances have a bias
        farthest: distances from this one on share a bias
        eps: added to the mean square in RMSNorm
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
        scaled: divide by √width before the output layer
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 512,
        heads: int = 8,
        head_width: int = 64,
        layers: int = 6,
        decoder_layers: int = 6,
        ffn: int = 2048,
        gated: bool = False,
        buckets: int = 32,
        farthest: int = 128,
        eps: float = 1e-6,
        dropout: float = 0.1,
        tied: bool = True,
        scaled: bool = True,
    ) -> None:
        super().__init__(
            vocab_size, width, layers=0, positions="none", dropout=dropout, tied=tied
        )
        for stack, depth in [(self.encoder, layers), (self.decoder, decoder_layers)]:
            table = nn.Embedding(buckets, heads)
            for _ in range(depth):
                score = T5Score(heads, stack.causal, buckets, farthest)
                score.table = table
                sizes = width, heads, head_width, ffn
                stack.blocks.append(T5Block(*sizes, gated, eps, dropout, score))
            stack.norm = nn.RMSNorm(width, eps)
        self.gain = width**-0.5 if scaled else 1.0

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        features, state, maps = super().decode(state, ids)
        return self.gain * features, state, maps

    # The rest is for reading and writing the published files.

    ARCHITECTURES = ("T5ForConditionalGeneration", "T5WithLMHeadModel")
    KEYS = {
        "width": "d_model",
        "heads": "num_heads",
        "head_width": "d_kv",
        "layers": "num_layers",
        "decoder_layers": "num_decoder_layers",
        "ffn": "d_ff",
        "buckets": "relative_attention_num_buckets",
        "farthest": "relative_attention_max_distance",
        "eps": "layer_norm_epsilon",
        "dropout": "dropout_rate",
        "tied": "tie_word_embeddings",
        "scaled": "scale_decoder_outputs",
    }
    UNUSED = r"EncDecAttention\.relative_attention_bias"
    NAMES = {
        "^shared": "^embedding",
        ".block.": ".blocks.",
        "layer.0.layer_norm": "around_self.norm",
        "layer.0.SelfAttention": "self_attention",
        "relative_attention_bias": "score.table",
        "layer.1.layer_norm": "around_cross.norm",
        "layer.1.EncDecAttention": "cross_attention",
        "layer.2.layer_norm": "around_ffn.norm",
        "layer.2.DenseReluDense": "feed_forward",
        ".q.": ".query.",
        ".k.": ".key.",
        ".v.": ".value.",
        ".o.": ".output.",
        ".wi_0.": ".gate.",
        ".wi_1.": ".widen.",
        ".wo.": ".narrow.",
        "coder.final_layer_norm": "coder.norm",
        "^lm_head": "^output",
    }

    @classmethod
    def settings(cls, config: Config) -> dict[str, Any]:
        kind = option(config, "feed_forward_proj", "relu", "gated-gelu")
        option(config, "dense_act_fn", "relu" if kind == "relu" else "gelu_new")
        found = {"layers": 6, "tied": True} | super().settings(config)
        usual = {"decoder_layers": found["layers"], "scaled": found["tied"]}
        return usual | found | {"gated": kind != "relu"}

    @classmethod
    def config(cls, settings: Config) -> dict[str, Any]:
        kind = "gated-gelu" if settings["gated"] else "relu"
        return super().config(settings) | {"feed_forward_proj": kind}

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        """An encoder has no cross-attention, so its layer 1 is a decoder's layer 2."""
        name = re.sub(r"^(encoder.*layer)\.1", r"\1.2", name).replace("wi.", "wi_1.")
        found = super().converted(re.sub(r"\w+\.embed_tokens", "shared", name), weight)
        if hasattr(self.encoder.blocks[0], "widen"):  # not gated: it is in the block
            return {name.replace("feed_forward.", ""): w for name, w in found.items()}
        return found

    def restored(self, name: str, weight: np.ndarray) -> tuple[str, np.ndarray]:
        name = re.sub(r"(\d)\.widen", r"\1.feed_forward.wi", name)  # not gated
        name = re.sub(r"(\d)\.narrow", r"\1.feed_forward.wo", name)
        name, weight = super().restored(name, weight)
        return re.sub(r"^(encoder.*layer)\.2", r"\1.1", name), weight
