"""Sequence to sequence with a fixed vector (Sutskever, Vinyals and Le 2014).

Before: a phrase-based system was a pipeline of tables, each estimated separately, and
saw only a few words of context at a time.

The idea: one deep LSTM reads the source. Its last state, a vector of fixed size, starts
a second LSTM that writes the translation. Reading the source backwards brings its first
words close to the first words of the target, which makes the start easy to learn.

Departures: far smaller, where the paper has `layers=4`; one tied vocabulary, so a
linear layer narrows the top state to the embeddings' width; dropout; Adam, not SGD.
"""

import numpy as np

from tinyattn import nn
from tinyattn.nest import Nest

from .translator import Decoded, Ids, Translator, reversal


class Sutskever(Translator):
    """A deep LSTM that squeezes the source into a fixed vector.

    Settings:
        width: size of the embeddings
        hidden: size of each LSTM layer
        layers: depth of the encoder and of the decoder
        reverse: read the source backwards
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 128,
        hidden: int = 256,
        layers: int = 2,
        reverse: bool = True,
        dropout: float = 0.1,
        tied: bool = True,
    ) -> None:
        super().__init__(vocab_size, width, dropout, tied)
        self.encoder = nn.LSTM(width, hidden, layers, dropout)
        self.decoder = nn.LSTM(width, hidden, layers, dropout)
        self.readout = nn.Linear(hidden, width)
        self.reverse = reverse

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        if self.reverse:
            source = source[reversal(mask)]
        _, state = self.encoder(self.dropout(self.embed(source)), mask=mask)
        return state  # (h, c) of every layer: all that the decoder will ever know

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        top, state = self.decoder(self.dropout(self.embed(ids)), state)
        return self.readout(self.dropout(top)), state, {}
