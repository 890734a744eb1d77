from typing import Any

import numpy as np

from tinyattn.train import draw_attention
from tinyattn.train.data import practice
from tinyattn.train.data.practice import BOS, PAD

from .layers import Embedding, Linear, softmax
from .recurrent import LSTM, scan
from .tensor import Tensor, concatenate, stack


def attend(scores: Tensor, values: Tensor, mask: np.ndarray) -> tuple[Tensor, Tensor]:
    weights = softmax(scores + np.where(mask, 0, -1e9))
    return weights @ values, weights


class Bidirectional:
    def __init__(self, inputs: int, outputs: int) -> None:
        self.rightwards = LSTM(inputs, outputs // 2)
        self.leftwards = LSTM(inputs, outputs // 2)

    def __call__(self, x: Tensor, mask: np.ndarray) -> Tensor:
        back = np.arange(x.shape[1])[::-1]
        left = scan(self.leftwards, x[:, back], mask[:, back])[0][:, back]
        return concatenate([scan(self.rightwards, x, mask)[0], left], 2)


class AdditiveScore:
    def __init__(self, width: int) -> None:
        self.W, self.U = Linear(width, width), Linear(width, width)
        self.v = Linear(width, 1)

    def __call__(self, query: Tensor, memory: Tensor) -> Tensor:
        hidden = self.U(memory) + self.W(query)[:, None]
        return self.v(hidden.tanh()).reshape(memory.shape[0], 1, -1)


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
        real = source != PAD
        memory = self.encoder(self.embedding(source), real)
        state, features, looks = self.decoder.start(len(source)), [], []
        for column in previous.T:
            context, weights = attend(
                self.score(state[0], memory), memory, real[:, None]
            )
            context = context[:, 0]
            state = self.decoder(
                concatenate([self.embedding(column), context], 1), state
            )
            features.append(concatenate([state[0], context], 1))
            looks.append(weights)
        return self.output(stack(features)), concatenate(looks, 1)


def alignment(model: Any, english: str, french: str) -> Any:
    previous = np.insert(practice.encode([french])[:, :-1], 0, BOS, axis=1)
    _, weights = model(practice.encode([english]), previous)
    return draw_attention(weights.data[0], f"{french} EOS", f"{english} EOS")
