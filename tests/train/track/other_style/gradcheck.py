from collections.abc import Callable

import numpy as np

from .tensor import Tensor


def numerical_gradient(
    f: Callable[[np.ndarray], float], x: np.ndarray, h: float
) -> np.ndarray:
    nudges = h * np.eye(x.size).reshape(x.size, *x.shape)
    slopes = [(f(x + d) - f(x - d)) / (2 * h) for d in nudges]
    return np.reshape(slopes, x.shape)


def gradient_error(
    f: Callable[[Tensor], Tensor], x: np.ndarray, h: float = 1e-5
) -> float:
    def total(a):
        return f(Tensor(a)).data.sum()

    leaf = Tensor(x.copy())
    f(leaf).backward()
    gaps = leaf.grad - numerical_gradient(total, x, h)
    return max(abs(gap) for gap in gaps.flat)
