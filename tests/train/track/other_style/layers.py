from typing import Any

import numpy as np

from .tensor import Tensor

random = np.random.default_rng(0)


def parameters(thing: Any) -> list[Tensor]:
    found, queue = [], [thing]
    while queue:
        item = queue.pop()
        if isinstance(item, Tensor):
            found.append(item)
        elif isinstance(item, list):
            queue += item
        else:
            queue += getattr(item, "__dict__", {}).values()
    return found


class Linear:
    def __init__(self, inputs: int, outputs: int) -> None:
        self.weight = Tensor(random.normal(size=(inputs, outputs)) / inputs**0.5)
        self.bias = Tensor(np.zeros(outputs))

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        return (self.bias + rows @ self.weight).reshape(*x.shape[:-1], -1)


class Embedding:
    def __init__(self, words: int, width: int) -> None:
        self.table = Tensor(random.normal(size=(words, width)))

    def __call__(self, ids: np.ndarray) -> Tensor:
        return Tensor(np.eye(self.table.shape[0])[ids]) @ self.table


def log_softmax(x: Tensor) -> Tensor:
    top = x.data.max(-1, keepdims=True)
    return x - ((x - top).exp().sum(-1).log() + top)


def softmax(x: Tensor) -> Tensor:
    e = (x - x.data.max(-1)[..., None]).exp()
    return e / e.sum(len(x.shape) - 1)


def cross_entropy(logits: Tensor, targets: np.ndarray) -> Tensor:
    one_hot = np.arange(logits.shape[1]) == targets[:, None]
    return (one_hot * log_softmax(logits)).reshape(-1).sum(0) / -len(targets)


class Adam:
    def __init__(self, weights: list[Tensor]) -> None:
        self.weights, self.t = weights, 0
        self.m = [np.zeros(w.shape) for w in weights]
        self.v = [np.zeros(w.shape) for w in weights]

    def step(self, rate: float) -> None:
        self.t += 1
        for w, m, v in zip(self.weights, self.m, self.v, strict=True):
            m += 0.1 * (w.grad - m)
            v += 0.02 * (w.grad**2 - v)
            size = np.sqrt(v / (1 - 0.98**self.t)) + 1e-8
            w.data = w.data - rate / (1 - 0.9**self.t) * m / size
            w.grad = 0.0
