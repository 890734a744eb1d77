from collections.abc import Iterable
from typing import Any

import numpy as np

from tinyattn.train.data import practice
from tinyattn.train.data.practice import BOS, EOS, PAD

from .layers import Adam, Embedding, Linear, cross_entropy, parameters
from .recurrent import LSTM, scan
from .tensor import Tensor, stack


class EncoderDecoder:
    def __init__(self, words: int, width: int) -> None:
        self.embedding = Embedding(words, width)
        self.encoder, self.decoder = LSTM(width, width), LSTM(width, width)
        self.output = Linear(width, words)

    def __call__(self, source: np.ndarray, previous: np.ndarray) -> tuple[Tensor, None]:
        state = scan(self.encoder, self.embedding(source), source != PAD)[1]
        logits = []
        for column in previous.T:
            state = self.decoder(self.embedding(column), state)
            logits.append(self.output(state[0]))
        return stack(logits), None


def translation_loss(model: Any, source: np.ndarray, target: np.ndarray) -> Tensor:
    previous = np.roll(target, 1, axis=1)
    previous[:, 0] = BOS
    rows, columns = np.nonzero(target != PAD)
    logits = model(source, previous)[0]
    return cross_entropy(logits[rows, columns], target[rows, columns])


def train(model: Any, batches: Iterable[Any], rates: Iterable[float]) -> list[float]:
    adam, losses, rates = Adam(parameters(model)), [], iter(rates)
    for batch in batches:
        loss = translation_loss(model, *batch)
        losses.append(loss.data.item())
        loss.backward()
        adam.step(next(rates))
    return losses


def greedy(
    model: Any, source: np.ndarray, limit: int = 40, bos: int = BOS, eos: int = EOS
) -> np.ndarray:
    rows = [[bos] for _ in source]
    while len(rows[0]) <= limit and not all(eos in row[1:] for row in rows):
        logits = model(source, np.array(rows))[0].data
        for row, scores in zip(rows, logits, strict=True):
            row.append(eos if eos in row[1:] else int(scores[-1].argmax()))
    return np.array(rows)[:, 1:]


def train_and_report(model: Any, steps: int = 600, peak: float = 0.01) -> None:
    rates = np.interp(np.arange(steps), [-1, steps / 10, steps], [0, peak, 0])
    print(f"Training for {steps} steps, on a synthetic English and French...")
    losses = train(model, practice.batches(steps), rates)
    print(f"The loss went from {losses[0]:.2f} to {np.mean(losses[-20:]):.3f}.")
    practice.report(lambda source: greedy(model, source))
