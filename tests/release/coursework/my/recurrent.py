"""Stage 5: networks that read a sentence one word after another.

A *cell* takes a word's vector x (B, D) and its own state, and returns the next state.
A state is a list of tensors (B, hidden). The first of them, h, is also its output.

The sentences of a batch have different lengths, so short ones are filled up with
padding on the right. S is the length with the padding. A *mask* (B, S) is True at the
real words. We write [x; h] for two vectors joined along their last axis, x first.
"""

from typing import Any

import numpy as np

from .layers import Adam, Embedding, Linear, cross_entropy, parameters, random
from .tensor import Tensor, concatenate, stack


def sigmoid(x: Tensor) -> Tensor:
    """σ(x) = 1 / (1 + e⁻ˣ), which lies between 0 and 1.

    It equals (1 + tanh(x / 2)) / 2, and that form cannot overflow.
    """
    return 0.5 + 0.5 * (0.5 * x).tanh()


class RNN:
    def __init__(self, inputs: int, hidden: int) -> None:
        self.linear = Linear(inputs + hidden, hidden)
        self.hidden = hidden

    def start(self, batch: int) -> list[Tensor]:
        return [Tensor(np.zeros((batch, self.hidden)))]

    def __call__(self, x: Tensor, state: list[Tensor]) -> list[Tensor]:
        """The state is [h], and the new h is tanh(linear([x; h]))."""
        [h] = state
        return [self.linear(concatenate([x, h], axis=-1)).tanh()]


class LSTM:
    def __init__(self, inputs: int, hidden: int) -> None:
        self.input_gate = Linear(inputs + hidden, hidden)
        self.forget_gate = Linear(inputs + hidden, hidden)
        self.output_gate = Linear(inputs + hidden, hidden)
        self.candidate = Linear(inputs + hidden, hidden)
        self.forget_gate.bias.data += 3  # at first, keep most of the memory
        self.hidden = hidden

    def start(self, batch: int) -> list[Tensor]:
        return [Tensor(np.zeros((batch, self.hidden))) for _ in "hc"]

    def __call__(self, x: Tensor, state: list[Tensor]) -> list[Tensor]:
        """The state is [h, c], where c is a memory (Hochreiter and Schmidhuber 1997).

        i = σ(input_gate([x; h]))     how much to write
        f = σ(forget_gate([x; h]))    how much to keep
        o = σ(output_gate([x; h]))    how much to show
        new c = f c + i tanh(candidate([x; h]))
        new h = o tanh(new c)
        """
        h, c = state
        both = concatenate([x, h], axis=-1)
        i = sigmoid(self.input_gate(both))
        f = sigmoid(self.forget_gate(both))
        o = sigmoid(self.output_gate(both))
        c = f * c + i * self.candidate(both).tanh()
        return [o * c.tanh(), c]


def scan(cell: Any, x: Tensor, mask: np.ndarray) -> tuple[Tensor, list[Tensor]]:
    """Run a cell along x (B, S, D), from `cell.start(B)`.

    Returns h after every word, (B, S, hidden), and the last state. Wherever a
    sentence's mask is False, every part of its state stays as it was. You need no `if`:
    multiply the new state by the mask, and the old state by its opposite.
    """
    state, outputs = cell.start(len(mask)), []
    for s in range(mask.shape[1]):
        real = mask[:, s, None]  # (B, 1)
        pairs = zip(cell(x[:, s], state), state, strict=True)
        state = [new * real + old * ~real for new, old in pairs]
        outputs.append(state[0])
    return stack(outputs), state


def demo() -> None:
    """Read 30 digits, and then say the first. The RNN forgets it; the LSTM does not."""
    for cell in (RNN(8, 32), LSTM(8, 32)):
        embedding, output = Embedding(10, 8), Linear(32, 10)
        adam = Adam(parameters([embedding, cell, output]))
        for _ in range(300):
            digits = random.integers(10, size=(32, 30))
            _, state = scan(cell, embedding(digits), np.ones(digits.shape, bool))
            logits = output(state[0])
            cross_entropy(logits, digits[:, 0]).backward()
            adam.step(rate=0.01)
        right = (logits.data.argmax(axis=1) == digits[:, 0]).mean()
        print(f"{type(cell).__name__}: {right:.0%} right. A guess gets 10%.")


if __name__ == "__main__":
    demo()
