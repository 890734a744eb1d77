"""Stage 7: attention (Bahdanau, Cho and Bengio 2014).

The encoder now keeps a vector for every source word. Together they are the *memory*.
Before each target word, the decoder compares a vector of its own, the *query*, with the
memory. This gives a score for every source word. A softmax turns the scores into
weights, and the decoder reads the weighted average of the memory, which is called the
*context*. So no sentence has to fit into one vector any more.

The paper has GRU cells and a more complex output layer. We use the LSTM of stage 5.
"""

from typing import Any

import numpy as np

from tinyattn.train import draw_attention
from tinyattn.train.data import practice
from tinyattn.train.data.practice import BOS, PAD, WORDS

from .layers import Embedding, Linear, softmax
from .recurrent import LSTM, scan
from .seq2seq import train_and_report
from .tensor import Tensor, concatenate, stack


def attend(scores: Tensor, values: Tensor, mask: np.ndarray) -> tuple[Tensor, Tensor]:
    """Returns the context (..., T, D), which is weights @ values, and the weights.

    The weights (..., T, S) are the softmax of the scores (..., T, S), and the values
    are (..., S, D). Where the mask is False, the weight must be 0: add -1e9 to those
    scores *before* the softmax. The mask broadcasts to the shape of the scores.
    """
    weights = softmax(scores + np.where(mask, 0, -1e9))
    return weights @ values, weights


class Bidirectional:
    def __init__(self, inputs: int, outputs: int) -> None:
        self.rightwards = LSTM(inputs, outputs // 2)
        self.leftwards = LSTM(inputs, outputs // 2)

    def __call__(self, x: Tensor, mask: np.ndarray) -> Tensor:
        """For each word of x (B, S, D), the vector [rightwards; leftwards].

        The second LSTM reads from the last position to the first. Turn x and the mask
        round with `[:, ::-1]`, scan, and turn the result round again.
        """
        right, _ = scan(self.rightwards, x, mask)
        left, _ = scan(self.leftwards, x[:, ::-1], mask[:, ::-1])
        return concatenate([right, left[:, ::-1]], axis=-1)


class AdditiveScore:
    def __init__(self, width: int) -> None:
        self.W, self.U = Linear(width, width), Linear(width, width)
        self.v = Linear(width, 1)

    def __call__(self, query: Tensor, memory: Tensor) -> Tensor:
        """e_j = v(tanh(W(query) + U(memory_j))), for each source word j.

        The query is (B, D), the memory is (B, S, D), and the scores are (B, 1, S).
        """
        hidden = (self.W(query)[:, None] + self.U(memory)).tanh()  # (B, S, D)
        return self.v(hidden).swapaxes(1, 2)


class Bahdanau:
    def __init__(self, words: int, width: int) -> None:
        self.embedding = Embedding(words, width)
        self.encoder = Bidirectional(width, width)
        self.score = AdditiveScore(width)
        self.decoder = LSTM(2 * width, width)
        self.output = Linear(2 * width, words)

    def __call__(
        self, source: np.ndarray, previous: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Returns the logits (B, T, V) and the attention's weights (B, T, S).

        The memory is the encoder's output for the embedded source. The decoder begins
        with its `start` state. For each embedded word y of `previous`:

        1. Attend to the memory, but not to its padding. The query is the decoder's h.
           The mask must have the shape of the scores, (B, 1, S).
        2. Step the decoder on [y; context].
        3. The logits are output([h; context]), with the new h.
        """
        mask = source != PAD
        memory = self.encoder(self.embedding(source), mask)
        state, outputs, alignment = self.decoder.start(len(source)), [], []
        for ids in previous.T:
            context, weights = attend(
                self.score(state[0], memory), memory, mask[:, None]
            )
            context = context[:, 0]  # (B, D)
            y = self.embedding(ids)
            state = self.decoder(concatenate([y, context], axis=-1), state)
            outputs.append(concatenate([state[0], context], axis=-1))
            alignment.append(weights[:, 0])
        return self.output(stack(outputs)), stack(alignment)


def alignment(model: Any, english: str, french: str) -> Any:
    # A picture of where the model looks as it writes each French word.
    previous = np.insert(practice.encode([french])[:, :-1], 0, BOS, axis=1)
    _, weights = model(practice.encode([english]), previous)
    return draw_attention(weights.data[0], f"{french} EOS", f"{english} EOS")


def demo() -> None:
    """The same training as in stage 6. Long sentences now work too."""
    model = Bahdanau(len(WORDS), 64)
    train_and_report(model)
    alignment(model, *practice.held_out(1, clauses=2)[0]).save("bahdanau.svg")
    print("Open bahdanau.svg in a browser, to see where it looks.")


if __name__ == "__main__":
    demo()
