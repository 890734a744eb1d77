"""Global and local attention (Luong, Pham and Manning 2015).

Before: Bahdanau's query is a state that has not yet seen the previous word. His decoder
scores with a small network, and reads the whole source at every step.

The idea: step first and attend afterwards, so that attention is a layer on top of a
plain stacked LSTM. Then the score can be a dot product, and a window can replace the
whole source. Input feeding tells the next step what this one attended to.

Departures: far smaller; one tied vocabulary; Adam instead of SGD. By default the
encoder is bidirectional and local-p's Gaussian goes inside the softmax; the paper has
`bidirectional=false reverse=true gaussian=product layers=4 window=10 gain=1`. The gain
is there because tanh stays within ±1 and the tied table starts small: without it
the model cannot be sure of any word until the table has grown. EOS is attended to. As
in the paper, h is the decoder's state here; in bahdanau.py it is the encoder's.
The window is 3, because the paper's 10 would cover the whole of a short sentence.
"""

from functools import partial
from typing import Literal

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.nest import Nest, map_nest

from .hard import HardChoice
from .translator import Decoded, Ids, Maps, Translator, half, reversal


class Luong(Translator):
    """A stacked LSTM that steps and then attends.

    Settings:
        width: size of the embeddings and of the attentional vector
        hidden: size of each LSTM layer
        layers: depth of the encoder and of the decoder
        score: how the decoder's state is compared with the encoder's
        attention: over all words, a moving or a predicted window, or one drawn word
        window: local attention sees this many words on each side
        gaussian: local-p's goes inside the softmax, or multiplies it as in the paper
        input_feeding: give each step the attentional vector of the last
        bidirectional: read the source in both directions
        reverse: read the source backwards
        gain: multiplies the attentional vector before the output layer
        dropout: share of activations dropped in training
        tied: use the embeddings as the output layer too
    """

    def __init__(
        self,
        vocab_size: int,
        width: int = 128,
        hidden: int = 256,
        layers: int = 1,
        score: Literal["dot", "general", "concat", "location"] = "general",
        attention: Literal["global", "local-m", "local-p", "hard"] = "global",
        window: int = 3,
        gaussian: Literal["bias", "product"] = "bias",
        input_feeding: bool = True,
        bidirectional: bool = True,
        reverse: bool = False,
        gain: float = 4.0,
        dropout: float = 0.2,
        tied: bool = True,
    ) -> None:
        super().__init__(vocab_size, width, dropout, tied)
        lstm = partial(nn.LSTM, num_layers=layers, dropout=dropout)
        self.encoder: nn.Module
        if bidirectional:
            size = half(hidden)
            self.encoder = nn.Bidirectional(lstm(width, size), lstm(width, size))
        else:
            self.encoder = lstm(width, hidden)
        self.decoder = lstm(2 * width if input_feeding else width, hidden)
        span = "global" if attention == "hard" else attention
        self.attention = nn.LuongAttention(hidden, score, span, window, gaussian)
        self.hard = HardChoice() if attention == "hard" else None
        self.W_c = nn.Linear(2 * hidden, width, bias=False)
        self.input_feeding, self.reverse, self.gain = input_feeding, reverse, gain

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        if self.reverse:
            source = source[reversal(mask)]
        memory, lstm = self.encoder(self.dropout(self.embed(source)), mask=mask)
        if self.reverse:
            memory = memory[reversal(mask)]  # positions count in the source's own order
        memory = self.dropout(memory)  # (B, S, D)
        # No attentional vector o yet, and the decoder's step t is 0.
        o = Tensor.wrap(memory.xp.zeros((len(source), self.width), memory.dtype))
        t = np.zeros(len(source), int)
        return lstm, o, t, (memory, mask, self.attention.score.keys(memory))

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        lstm, o, t, source = state
        steps = []
        for y in ta.unstack(self.dropout(self.embed(ids)), axis=1):
            x = ta.concatenate([y, o], -1) if self.input_feeding else y
            h, lstm = self.decoder.step(x, lstm)  # h_t, from h_t-1, y and o_t-1
            c, maps = self.compute_context(h, source, t)  # the query is h_t
            o = self.dropout(ta.tanh(self.W_c(ta.concatenate([c, h], -1))))  # eq. 5
            t = t + 1
            steps.append((o, maps))
        outputs, maps = map_nest(lambda *x: ta.stack(x, axis=1), *steps)
        return self.gain * outputs, (lstm, o, t, source), maps

    def compute_context(
        self, h: Tensor, source: Nest, t: np.ndarray
    ) -> tuple[Tensor, Maps]:
        """The context c_t, and the attention maps of this step."""
        memory, mask, keys = source
        c, a = self.attention(h, memory, mask, keys, step=t)
        maps = {"alignment": a}
        if self.hard:
            c, maps["choice"] = self.hard(a, memory)
        if self.attention.span != "global" and not self.training:  # for pictures
            maps["position"] = self.attention.position(h, mask.sum(axis=1), t)
        return c, maps

    def loss(self, source: Ids, target: Ids, label_smoothing: float = 0.0) -> Tensor:
        if self.hard and self.training:  # a draw has no gradient; see hard.py
            return self.hard.loss(self, source, target, label_smoothing)
        return super().loss(source, target, label_smoothing)
