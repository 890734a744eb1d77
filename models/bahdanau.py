"""Learning to align and translate (Bahdanau, Cho and Bengio 2014, section 3).

Before: the whole source had to fit in one vector, and long sentences did not.

The idea: keep a vector h_j for every source word, read from both sides. Before each
target word, score them all against the decoder's state, and take their weighted average
as that step's own context c_i. The weights are an alignment that nobody taught.

Departures: far smaller; one tied vocabulary; dropout; Adam instead of Adadelta; uniform
initial weights. The readout takes s_i, as in section 3; the appendix has s_i-1.
Maxout pairs unit k with k + width. The GRU's z is Cho's, which is this paper's 1 - z.
"""

from typing import Literal

import numpy as np

import tinyattn as ta
from tinyattn import nn
from tinyattn.nest import Nest

from .cho import Maxout
from .translator import Decoded, Ids, Translator, half


class Bahdanau(Translator):
    """A bidirectional GRU encoder, and a decoder that attends and then steps.

    Settings:
        width: size of the embeddings and of the maxout layer
        hidden: size of the decoder's state; each encoder direction has half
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
        self.encoder = nn.Bidirectional(
            nn.GRU(width, half(hidden), reset_after=reset_after),
            nn.GRU(width, half(hidden), reset_after=reset_after),
        )
        self.start = nn.Linear(half(hidden), hidden)
        self.attention = nn.AdditiveAttention(hidden, hidden, hidden)
        self.decoder = nn.GRUCell(width + hidden, hidden, reset_after)
        self.readout = Maxout(hidden + width + hidden, width)

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        h, [last] = self.encoder(self.dropout(self.embed(source)), mask)  # (B, S, D)
        _, leftwards = ta.split(last, 2, axis=-1)  # it has just read the first word
        h = self.dropout(h)
        return ta.tanh(self.start(leftwards)), (h, mask, self.attention.score.keys(h))

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        s, source = state
        words = self.dropout(self.embed(ids))  # (B, T, D)
        steps = []
        for y in ta.unstack(words, axis=1):
            c, a = self.attention(s, *source)  # equations 5 and 6; the query is s_i-1
            s = self.decoder(ta.concatenate([y, c], -1), s)  # s_i, from s_i-1, y, c_i
            steps.append((s, c, a))
        states, contexts, weights = (ta.stack(x, 1) for x in zip(*steps, strict=True))
        features = self.dropout(self.readout(states, words, contexts))  # equation 4
        return features, (s, source), {"alignment": weights}
