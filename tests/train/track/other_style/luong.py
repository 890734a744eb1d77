import numpy as np

from tinyattn.train.data.practice import PAD

from .bahdanau import Bidirectional, attend
from .layers import Embedding, Linear
from .recurrent import LSTM
from .tensor import Tensor, concatenate, stack


class GeneralScore:
    def __init__(self, width: int) -> None:
        self.W = Linear(width, width)

    def __call__(self, query: Tensor, memory: Tensor) -> Tensor:
        return (self.W(query)[:, None] * memory).sum(2).swapaxes(1, 2)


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
        real = source != PAD
        memory, ys = (
            self.encoder(self.embedding(source), real),
            self.embedding(previous),
        )
        h, c = self.decoder.start(len(source))
        outs, looks = [h * 0], []
        for t in range(previous.shape[1]):
            h, c = self.decoder(concatenate([ys[:, t], outs[-1]], -1), [h, c])
            context, weights = attend(self.score(h, memory), memory, real[:, None])
            outs.append(self.combine(concatenate([context[:, 0], h], -1)).tanh())
            looks.append(weights[:, 0])
        return self.output(stack(outs[1:])), stack(looks)
