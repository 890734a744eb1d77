"""Checking gradients by finite differences: perturb, take the difference, compare.

A wrong rule gives no error message. The model only learns badly. So we measure the
slope in a second way, which needs no calculus. For a small step s,

    L(x + s) - L(x - s)  ≈  ⟨dx, 2s⟩

L is the sum of the outputs, each with a random weight. A plain sum would hide faults:
softmax always sums to 1, whatever its rule says.

`ta.gradcheck`, in debug/, is built on `compare`. It also finds the op that is at fault.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from . import backend
from .autograd import grad
from .tensor import Operand, Tensor

Arrays: TypeAlias = list[np.ndarray]


def gradient_error(f: Callable[[Tensor], Tensor], x: Operand, h: float = 1e-6) -> float:
    """The largest difference between the slopes that rules and measurement give."""
    x = Tensor(x, requires_grad=True, dtype=np.float64)  # float32 is too coarse
    y = f(x)
    weights = np.random.default_rng(0).standard_normal(y.shape)
    (dx,) = grad(y, [x], weights)
    steps = h * np.eye(x.size).reshape(x.size, *x.shape)  # one element at a time
    rises, falls, predicted = compare(
        lambda: [f(x).numpy()], [y.numpy()], [weights], x, dx, steps
    )
    return float(abs(rises + falls - predicted).max() / (2 * h))


def compare(
    run: Callable[[], Arrays],
    middle: Arrays,
    weights: Arrays,
    x: Tensor,
    dx: Tensor,
    steps: np.ndarray,
) -> np.ndarray:
    """Three rows, with a number for each step s. The first two should sum to the third.

    They are L(x + s) - L(x), L(x) - L(x - s) and ⟨dx, 2s⟩. `run` computes the outputs,
    and `middle` is what it gives at x itself.
    """
    at, columns = x.numpy(), []
    for step in steps:
        with perturbed(x, step):
            rise = change(weights, run(), middle)
        with perturbed(x, -step):
            fall = change(weights, middle, run())
        columns.append([rise, fall, change([dx.numpy()], [at + step], [at - step])])
    return np.array(columns).T


@contextmanager
def perturbed(x: Tensor, step: np.ndarray) -> Iterator[None]:
    """x is moved by the step, for the length of a `with` block."""
    before = x.data
    x.data = backend.move(np.asarray(x.numpy() + step), x.device)
    try:
        yield
    finally:
        x.data = before


def change(weights: Arrays, high: Arrays, low: Arrays) -> float:
    """Σ ⟨weight, high - low⟩."""
    terms = zip(weights, high, low, strict=True)
    return sum(float((w * difference(a, b)).sum()) for w, a, b in terms)


def difference(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """high - low. What stays where it is gives 0, even if it is -∞."""
    return np.where(high == low, 0, np.subtract(high, low, dtype=float))
