"""The GRU encoder-decoder (Cho et al. 2014), as Bahdanau et al. use it for a baseline.

Before: Sutskever's decoder gets the source once, as its first state, and must carry it
along while it writes.

The idea: show the decoder the source's summary c at every step. It is still one fixed
vector, however long the sentence. Compare bahdanau.py, which differs in little else.

Departures: this is "RNNencdec" of Bahdanau et al., so c is the encoder's last state
itself, and it translates sentences, where Cho et al. scored phrases for a statistical
system. Otherwise as in bahdanau.py.
"""

from typing import Literal

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.nest import Nest

from .translator import Decoded, Ids, Translator


class Maxout(nn.Module):
    """The larger of two linear functions of the joined inputs (Goodfellow et al.)."""

    def __init__(self, input_size: int, output_size: int) -> None:
        self.linear = nn.Linear(input_size, 2 * output_size)

    def forward(self, *inputs: Tensor) -> Tensor:
        first, second = ta.split(self.linear(ta.concatenate(inputs, -1)), 2, axis=-1)
        return ta.maximum(first, second)


class Cho(Translator):
    """A GRU decoder that sees one fixed context at every step.

    Settings:
        width: size of the embeddings and of the maxout layer
        hidden: size of the encoder's and the decoder's state
        gru: the paper's GRU, or PyTorch's, which resets after the product
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 128,
        hidden: int = 256,
        gru: Literal["paper", "pytorch"] = "paper",
        dropout: float = 0.2,
        tied: bool = True,
    ) -> None:
        super().__init__(vocab_size, width, dropout, tied)
        reset_after = gru == "pytorch"
        self.encoder = nn.GRU(width, hidden, reset_after=reset_after)
        self.start = nn.Linear(hidden, hidden)
        self.decoder = nn.GRUCell(width + hidden, hidden, reset_after)
        self.readout = Maxout(hidden + width + hidden, width)

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        _, [c] = self.encoder(self.dropout(self.embed(source)), mask=mask)  # (B, D)
        return ta.tanh(self.start(c)), self.dropout(c)

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        s, c = state
        words = self.dropout(self.embed(ids))  # (B, T, D)
        steps = []
        for y in ta.unstack(words, axis=1):
            s = self.decoder(ta.concatenate([y, c], -1), s)  # s_i = f(s_i-1, y_i-1, c)
            steps.append((s, c))
        states, contexts = (ta.stack(x, axis=1) for x in zip(*steps, strict=True))
        features = self.dropout(self.readout(states, words, contexts))
        return features, (s, c), {}
