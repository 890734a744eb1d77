"""Stage 2: tensors, which are arrays that remember how they were computed.

One `Value` for each number is far too slow. So a node now holds a whole array, and an
edge holds a function, its *rule*, in place of a slope. We write dx for ∂loss/∂x, which
has the shape of x. A rule takes the array dy and returns the array dx. For example:

    Tensor(3 * x.data, (x, lambda dy: 3 * dy))

NumPy *broadcasts*: in `x + b`, with x of shape (2, 3) and b of shape (3,), it uses b in
both rows. A rule may ignore this and return a gradient of shape (2, 3), because
`backward` sums it to the right shape.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .scalar import backward_order


def unbroadcast(dx: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Sum dx down to `shape`, which is the shape that x had before it was broadcast.

    Broadcasting adds axes in front, and it stretches axes of length 1. Undo both:
    (4, 2, 3) may have come from (2, 3), from (2, 1), from (1, 1, 3) or from ().
    """
    while dx.ndim > len(shape):
        dx = dx.sum(axis=0)
    stretched = tuple(axis for axis, n in enumerate(shape) if n == 1)
    return dx.sum(axis=stretched, keepdims=True) if stretched else dx


class Tensor:
    """An array in `data`, and its gradient in `grad`. That is 0.0 until `backward`."""

    __array_ufunc__ = None  # so that `array * tensor` comes to our `__rmul__`

    def __init__(self, data: Any, *edges: tuple[Tensor, Callable[[Any], Any]]) -> None:
        self.data = np.asarray(data, dtype=float)
        self.shape, self.edges = self.data.shape, edges
        self.grad: Any = 0.0

    def backward(self) -> None:
        """As in stage 1, with rules. The first gradient is an array of ones."""
        self.grad = np.ones(self.shape)
        for y in backward_order(self):
            for x, rule in y.edges:
                x.grad = x.grad + unbroadcast(rule(y.grad), x.shape)

    def __add__(self, other: Any) -> Tensor:
        """y = a + b. Begin with `as_tensor(other)`: it may be a number or an array."""
        a, b = self, as_tensor(other)
        return Tensor(a.data + b.data, (a, lambda dy: dy), (b, lambda dy: dy))

    def __mul__(self, other: Any) -> Tensor:
        """y = a b, element by element. `other` may be a number or an array too."""
        a, b = self, as_tensor(other)
        y = a.data * b.data
        return Tensor(y, (a, lambda dy: dy * b.data), (b, lambda dy: dy * a.data))

    def __pow__(self, n: float) -> Tensor:
        """y = xⁿ for a plain number n, so dx = n xⁿ⁻¹ dy."""
        return Tensor(self.data**n, (self, lambda dy: dy * n * self.data ** (n - 1)))

    def __matmul__(self, other: Tensor) -> Tensor:
        """Y = A B, so dA = dY Bᵀ and dB = Aᵀ dY.

        Both have two axes or more. The last two are a matrix, and any before them are a
        batch of matrices. An array's `.mT` transposes each matrix of a batch.
        """
        a, b = self.data, other.data
        return Tensor(
            a @ b, (self, lambda dy: dy @ b.mT), (other, lambda dy: a.mT @ dy)
        )

    def exp(self) -> Tensor:
        """y = eˣ, so dx = y dy."""
        y = np.exp(self.data)
        return Tensor(y, (self, lambda dy: dy * y))

    def log(self) -> Tensor:
        """y = log x, so dx = dy / x."""
        return Tensor(np.log(self.data), (self, lambda dy: dy / self.data))

    def tanh(self) -> Tensor:
        """y = tanh x, so dx = (1 - y²) dy."""
        y = np.tanh(self.data)
        return Tensor(y, (self, lambda dy: dy * (1 - y * y)))

    def relu(self) -> Tensor:
        """y = max(x, 0). The gradient passes where x > 0, and is 0 elsewhere."""
        return self * (self.data > 0)

    def sum(self, axis: int) -> Tensor:
        """The sum along one axis, which stays, with length 1: (2, 3) gives (2, 1).

        Each element counts once in its sum, so dx is dy, repeated to the shape of x.
        Here and in every other op, an axis may be negative: -1 is the last.
        """
        y = self.data.sum(axis, keepdims=True)
        return Tensor(y, (self, lambda dy: np.broadcast_to(dy, self.shape)))

    def reshape(self, *shape: int) -> Tensor:
        """As in NumPy. The rule gives dy the old shape."""
        y = self.data.reshape(shape)
        return Tensor(y, (self, lambda dy: dy.reshape(self.shape)))

    def swapaxes(self, i: int, j: int) -> Tensor:
        """As in NumPy. The rule swaps them back."""
        return Tensor(self.data.swapaxes(i, j), (self, lambda dy: dy.swapaxes(i, j)))

    def __getitem__(self, index: Any) -> Tensor:
        """y = x[index], for any index that NumPy takes.

        dx is 0, except at the places that were picked. A place that was picked twice
        gets both gradients. `dx[index] += dy` loses one; `np.add.at` does not.
        """

        def rule(dy: np.ndarray) -> np.ndarray:
            dx = np.zeros(self.shape)
            np.add.at(dx, index, dy)
            return dx

        return Tensor(self.data[index], (self, rule))

    # These need no rules of their own, because they are made of the ones above.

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
    """Join tensors along an axis, as NumPy does. Each part's dx is its slice of dy.

    Take care: a lambda that is made in a loop sees the loop's *last* values. Make each
    rule by calling a function, or give it a default, as in `lambda dy, i=i: ...`.
    """
    ends = np.cumsum([part.shape[axis] for part in parts])

    def rule_of(i: int) -> Callable[[Any], Any]:
        return lambda dy: dy.take(range(ends[i] - parts[i].shape[axis], ends[i]), axis)

    y = np.concatenate([part.data for part in parts], axis)
    return Tensor(y, *[(part, rule_of(i)) for i, part in enumerate(parts)])


def stack(steps: Sequence[Tensor]) -> Tensor:
    # T tensors of shape (B, D) become one of shape (B, T, D).
    return concatenate([x.reshape(x.shape[0], 1, -1) for x in steps], axis=1)


def demo() -> None:
    """Find the line y = 2 a - 3 b + 1 again, from 100 of its points."""
    x = np.random.default_rng(0).normal(size=(100, 2))
    y = x @ [[2], [-3]] + 1
    w, b = Tensor(np.zeros((2, 1))), Tensor(0.0)
    for _ in range(50):
        loss = ((Tensor(x) @ w + b - y) ** 2).mean(axis=0)
        loss.backward()
        w, b = Tensor(w.data - 0.1 * w.grad), Tensor(b.data - 0.1 * b.grad)
    print("w =", w.data.ravel().round(2), " b =", b.data.round(2))


if __name__ == "__main__":
    demo()
