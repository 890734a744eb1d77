from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .scalar import backward_order


def unbroadcast(dx: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    dx = np.asarray(dx)
    padded = (1,) * (dx.ndim - len(shape)) + tuple(shape)
    axes = tuple(i for i, n in enumerate(padded) if n == 1)
    return dx.sum(axis=axes).reshape(shape)


class Tensor:
    __array_ufunc__ = None

    def __init__(self, data: Any, *edges: tuple[Tensor, Callable[[Any], Any]]) -> None:
        self.data = np.asarray(data, dtype=float)
        self.shape, self.edges = self.data.shape, edges
        self.grad: Any = 0.0

    def backward(self) -> None:
        self.grad = np.ones(self.shape)
        for node in backward_order(self):
            for x, rule in node.edges:
                x.grad = x.grad + unbroadcast(rule(node.grad), x.shape)

    def __add__(self, other: Any) -> Tensor:
        b = as_tensor(other)
        return Tensor(self.data + b.data, *[(x, lambda g: g) for x in (self, b)])

    def __mul__(self, other: Any) -> Tensor:
        if not isinstance(other, Tensor):
            return Tensor(self.data * other, (self, lambda g: g * other))
        a, b = self.data, other.data
        return Tensor(a * b, (other, lambda g: g * a), (self, lambda g: g * b))

    def __pow__(self, n: float) -> Tensor:
        def rule(g):
            return g * n * np.power(self.data, n - 1)

        return Tensor(np.power(self.data, n), (self, rule))

    def __matmul__(self, other: Tensor) -> Tensor:
        a, b = self.data, other.data
        left = (self, lambda g: g @ np.swapaxes(b, -1, -2))
        right = (other, lambda g: np.swapaxes(a, -1, -2) @ g)
        return Tensor(a @ b, left, right)

    def exp(self) -> Tensor:
        out = Tensor(np.exp(self.data))
        out.edges = ((self, lambda g: g * np.exp(self.data)),)
        return out

    def log(self) -> Tensor:
        return Tensor(np.log(self.data), (self, lambda g: g / self.data))

    def tanh(self) -> Tensor:
        y = np.tanh(self.data)
        return Tensor(y, (self, lambda g: g - g * y * y))

    def relu(self) -> Tensor:
        return self * (self.data > 0)

    def sum(self, axis: int) -> Tensor:
        total = np.expand_dims(self.data.sum(axis), axis)
        return Tensor(total, (self, lambda g: np.repeat(g, self.shape[axis], axis)))

    def reshape(self, *shape: int) -> Tensor:
        return Tensor(self.data.reshape(shape), (self, lambda g: g.reshape(self.shape)))

    def swapaxes(self, i: int, j: int) -> Tensor:
        order = list(range(self.data.ndim))
        order[i], order[j] = order[j], order[i]
        return Tensor(self.data.transpose(order), (self, lambda g: g.transpose(order)))

    def __getitem__(self, index: Any) -> Tensor:
        def rule(g):
            size = self.data.size
            places = np.arange(size).reshape(self.shape)[index]
            return np.bincount(np.ravel(places), np.ravel(g), size).reshape(self.shape)

        return Tensor(self.data[index], (self, rule))

    def __neg__(self) -> Tensor:
        return self * -1

    def __sub__(self, other: Any) -> Tensor:
        return self + -as_tensor(other)

    def __truediv__(self, other: Any) -> Tensor:
        return self * as_tensor(other) ** -1

    def __radd__(self, other: Any) -> Tensor:
        return self + other

    def __rsub__(self, other: Any) -> Tensor:
        return -self + other

    def __rmul__(self, other: Any) -> Tensor:
        return self * other

    def mean(self, axis: int) -> Tensor:
        return self.sum(axis) / self.shape[axis]


def as_tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else Tensor(x)


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    edges, start = [], 0
    for part in parts:
        own = np.arange(start, start + part.shape[axis])
        edges.append((part, lambda g, own=own: np.take(g, own, axis)))
        start += len(own)
    return Tensor(np.concatenate([p.data for p in parts], axis), *edges)


def stack(steps: Sequence[Tensor]) -> Tensor:
    return concatenate([x.reshape(x.shape[0], 1, -1) for x in steps], axis=1)
