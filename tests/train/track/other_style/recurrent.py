from typing import Any

import numpy as np

from .layers import Linear
from .tensor import Tensor, concatenate, stack


def sigmoid(x: Tensor) -> Tensor:
    y = np.exp(-np.logaddexp(0, -x.data))
    return Tensor(y, (x, lambda g: g * y * (1 - y)))


class RNN:
    def __init__(self, inputs: int, hidden: int) -> None:
        self.linear = Linear(inputs + hidden, hidden)
        self.hidden = hidden

    def start(self, batch: int) -> list[Tensor]:
        return [Tensor(np.zeros((batch, self.hidden)))]

    def __call__(self, x: Tensor, state: list[Tensor]) -> list[Tensor]:
        n, w = x.shape[-1], self.linear.weight
        return [(x @ w[:n] + state[0] @ w[n:] + self.linear.bias).tanh()]


class LSTM:
    def __init__(self, inputs: int, hidden: int) -> None:
        self.input_gate = Linear(inputs + hidden, hidden)
        self.forget_gate = Linear(inputs + hidden, hidden)
        self.output_gate = Linear(inputs + hidden, hidden)
        self.candidate = Linear(inputs + hidden, hidden)
        self.forget_gate.bias.data += 3
        self.hidden = hidden

    def start(self, batch: int) -> list[Tensor]:
        return [Tensor(np.zeros((batch, self.hidden))) for _ in "hc"]

    def __call__(self, x: Tensor, state: list[Tensor]) -> list[Tensor]:
        both = concatenate((x, state[0]), 1)
        gates = self.input_gate, self.forget_gate, self.output_gate
        write, keep, show = (sigmoid(gate(both)) for gate in gates)
        c = keep * state[1] + write * self.candidate(both).tanh()
        return [show * c.tanh(), c]


def scan(cell: Any, x: Tensor, mask: np.ndarray) -> tuple[Tensor, list[Tensor]]:
    history = [cell.start(len(mask))]
    for t, real in enumerate(mask.T):
        old = history[-1]
        new = cell(x[:, t], old)
        if not real.all():
            m = real.astype(float).reshape(-1, 1)
            new = [a + m * (b - a) for a, b in zip(old, new, strict=True)]
        history.append(new)
    return stack([s[0] for s in history[1:]]), history[-1]
