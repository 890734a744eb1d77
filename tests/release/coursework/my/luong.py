"""Stage 8: simpler attention (Luong, Pham and Manning 2015).

Bahdanau's decoder attends and then steps, so its query has not seen the latest word.
Luong's steps first and attends afterwards. Its score is a dot product, which is much
cheaper than a small network. The Transformer will keep both ideas.
"""

import numpy as np

from tinyattn.train.data.practice import PAD, WORDS

from .bahdanau import Bidirectional, attend
from .layers import Embedding, Linear
from .recurrent import LSTM
from .seq2seq import train_and_report
from .tensor import Tensor, concatenate, stack


class GeneralScore:
    def __init__(self, width: int) -> None:
        self.W = Linear(width, width)

    def __call__(self, query: Tensor, memory: Tensor) -> Tensor:
        """e_j = W(query) · memory_j, a dot product for each source word j.

        The query is (B, D), the memory is (B, S, D), and the scores are (B, 1, S).
        """
        return self.W(query)[:, None] @ memory.swapaxes(1, 2)


class Luong:
    def __init__(self, words: int, width: int) -> None:
        self.embedding = Embedding(words, width)
        self.encoder = Bidirectional(width, width)
        self.score = GeneralScore(width)
        self.decoder = LSTM(2 * width, width)
        self.combine = Linear(2 * width, width)
        self.output = Linear(width, words)

    def __call__(
        self, source: np.ndarray, previous: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Returns the logits (B, T, V) and the attention's weights (B, T, S).

        The memory and the first state are as in stage 7. A vector o (B, D) begins as
        zeros. For each embedded word y of `previous`:

        1. Step the decoder on [y; o]. Giving it the last o is called input feeding.
        2. Attend to the memory, but not to its padding. The query is the new h.
        3. The new o is tanh(combine([context; h])), and the logits are output(o).
        """
        mask = source != PAD
        memory = self.encoder(self.embedding(source), mask)
        state, outputs, alignment = self.decoder.start(len(source)), [], []
        o = Tensor(np.zeros(state[0].shape))
        for ids in previous.T:
            state = self.decoder(concatenate([self.embedding(ids), o], axis=-1), state)
            context, weights = attend(
                self.score(state[0], memory), memory, mask[:, None]
            )
            o = self.combine(concatenate([context[:, 0], state[0]], axis=-1)).tanh()
            outputs.append(o)
            alignment.append(weights[:, 0])
        return self.output(stack(outputs)), stack(alignment)


def demo() -> None:
    """The same training again. Compare the scores and the time with stage 7's."""
    train_and_report(Luong(len(WORDS), 64))


if __name__ == "__main__":
    demo()
