"""A language model: the Transformer's decoder alone (Radford et al. 2018).

Before: a translator needs pairs of sentences, and an n-gram model sees only the last
few words.

The idea: drop the encoder and the cross-attention. What is left predicts the next token
from all those before it, and any text at all is training data.

Departures: tiny; pre-norm and sinusoids by default, where the paper has `norm=post
positions=learned`. A line, or a window of running text, is a sequence of its own.
"""

import numpy as np

from tinyattn import Tensor
from tinyattn.nest import Nest
from tinyattn.nn.loss import output_loss

from .blocks import Block, Norm, PositionKind, Stack
from .modern import FeedForward, Normalizer, modernize
from .translator import Decoded, Ids, Translator


class LanguageModel(Translator):
    """A decoder-only Transformer: a translator whose source is empty.

    Settings:
        width: size of the embeddings and of every layer
        heads: attention heads; they must divide the width
        layers: number of blocks
        ffn: size inside the feed-forward layers
        norm: normalise after each sum, or before each sublayer
        positions: how a word learns its place
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
        kv_heads: heads of keys and values, which the heads share; 0 is one for each
        normalizer: LayerNorm, or RMSNorm
        feed_forward: the paper's, or a gated one
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 128,
        heads: int = 4,
        layers: int = 4,
        ffn: int = 256,
        norm: Norm = "pre",
        positions: PositionKind = "sinusoidal",
        dropout: float = 0.2,
        tied: bool = True,
        *,  # the rest are later than the paper; see modern.py
        kv_heads: int = 0,
        normalizer: Normalizer = "layer",
        feed_forward: FeedForward = "relu",
    ) -> None:
        super().__init__(vocab_size, width, dropout, tied)
        blocks = [Block(width, heads, ffn, norm, dropout, False) for _ in range(layers)]
        self.decoder = Stack(blocks, width, positions, norm, dropout, causal=True)
        modernize(self.decoder, kv_heads, normalizer, feed_forward)

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        return None  # an empty cache

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        return self.decoder(self.embed(ids), cache=state)  # features, cache, maps

    def text_loss(self, ids: Ids, following: Ids, smoothing: float = 0.0) -> Tensor:
        """-log p of the token that follows each of the ids (B, T), summed.

        Unlike `loss`, it adds no BOS. Where `following` is PAD, as it is within a
        question, the token is read but not predicted.
        """
        features, _, _ = self.decode(self.encode(ids, ids != self.special.pad), ids)
        real = np.nonzero(following != self.special.pad)
        return output_loss(self.output, features[real], following[real], smoothing)
