"""Attention is all you need (Vaswani et al. 2017). Its parts are in blocks.py.

Before: attention joined two recurrent networks, which must take a sentence one word
after another, and pass what they know through every word between.

The idea: let a sentence attend to itself. Any two words are then one step apart, and
all positions are computed at once. Several heads look for several things; a mask keeps
the decoder from seeing the future; added positions stand in for the lost order.

Departures: far smaller (the shape of Wu et al. 2021). Pre-norm by default, because it
learns faster; `norm=post` is the paper's. The rate falls to zero by default;
`schedule=inverse-sqrt` is the paper's. Beams are ranked by log p / length.
"""

import numpy as np

from tinyattn.nest import Nest

from .blocks import Block, Norm, PositionKind, Stack
from .modern import FeedForward, Normalizer, modernize
from .translator import Decoded, Ids, Maps, Translator


class Transformer(Translator):
    """An encoder and a decoder made of attention alone.

    Settings:
        width: size of the embeddings and of every layer
        heads: attention heads; they must divide the width
        layers: depth of the encoder and of the decoder
        ffn: size inside the feed-forward layers
        norm: normalise after each sum, as in the paper, or before each sublayer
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
        dropout: float = 0.15,
        tied: bool = True,
        *,  # the rest are later than the paper; see modern.py
        kv_heads: int = 0,
        normalizer: Normalizer = "layer",
        feed_forward: FeedForward = "relu",
    ) -> None:
        super().__init__(vocab_size, width, dropout, tied)

        def stack(decoder: bool) -> Stack:
            blocks = [
                Block(width, heads, ffn, norm, dropout, cross=decoder)
                for _ in range(layers)
            ]
            return Stack(blocks, width, positions, norm, dropout, causal=decoder)

        self.encoder, self.decoder = stack(decoder=False), stack(decoder=True)
        modernize(self.encoder, kv_heads, normalizer, feed_forward)
        modernize(self.decoder, kv_heads, normalizer, feed_forward)

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        mask = mask[:, None, :]  # (B, 1, S): no query may look at a padded key
        memory, _, maps = self.encoder(self.embed(source), mask)  # (B, S, D)
        sources = [
            (*block.cross_attention.keys_values(memory, memory), mask)
            for block in self.decoder.blocks
        ]
        return None, sources, maps  # the cache is empty; the maps are for pictures

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        cache, sources, encoder_maps = state
        x, cache, maps = self.decoder(self.embed(ids), cache=cache, sources=sources)
        return x, (cache, sources, {}), self.for_pictures(encoder_maps, maps)

    def for_pictures(self, encoder: Maps, decoder: Maps) -> Maps:
        """All the attention by name. The encoder's is in the first `decode` only."""
        encoder = {name.replace("self", "encoder"): w for name, w in encoder.items()}
        last = decoder[f"cross {len(self.decoder.blocks)}"]  # (B, H, T, S)
        return encoder | decoder | {"alignment": last.mean(axis=1)}
