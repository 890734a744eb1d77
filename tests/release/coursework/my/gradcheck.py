"""Stage 3: checking gradients by finite differences.

A wrong rule gives no error message. The model only learns badly. So we measure each
slope in a second way, which needs no calculus: move one element of x a little to each
side, and see how much the result changes.

    ∂f/∂x_i ≈ (f(x with x_i + h) - f(x with x_i - h)) / 2h
"""

from collections.abc import Callable

import numpy as np

from .tensor import Tensor


def numerical_gradient(
    f: Callable[[np.ndarray], float], x: np.ndarray, h: float
) -> np.ndarray:
    """An array of x's shape, with ∂f/∂x_i in the place of each x_i.

    x holds floats, and f turns an array of that shape into one number. Leave x as you
    found it. `np.ndindex(x.shape)` lists every index of an array.
    """
    gradient = np.zeros(x.shape)
    for i in np.ndindex(x.shape):
        step = np.zeros(x.shape)
        step[i] = h
        gradient[i] = (f(x + step) - f(x - step)) / (2 * h)
    return gradient


def gradient_error(
    f: Callable[[Tensor], Tensor], x: np.ndarray, h: float = 1e-5
) -> float:
    """The largest absolute difference between `backward` and finite differences.

    f turns a tensor into a tensor of any shape. `backward` begins with ones, so it
    gives the gradient of the *sum* of f's result. Measure the same sum.
    """
    tensor = Tensor(x)
    f(tensor).backward()
    measured = numerical_gradient(lambda moved: f(Tensor(moved)).data.sum(), x, h)
    return float(np.abs(tensor.grad - measured).max())


def demo() -> None:
    """Check three right rules, and catch a wrong one."""
    functions: dict[str, Callable[[Tensor], Tensor]] = {
        "tanh": lambda x: x.tanh(),
        "a matrix times itself": lambda x: x @ x,
        "one row, picked twice": lambda x: x[[0, 0]] ** 3,
        "x², with the wrong rule x dy": lambda x: Tensor(
            x.data**2, (x, lambda dy: x.data * dy)
        ),
    }
    x = np.random.default_rng(0).normal(size=(3, 3))
    for name, f in functions.items():
        error = gradient_error(f, x)
        print(f"{'ok   ' if error < 1e-6 else 'WRONG'}  {error:.0e}  {name}")


if __name__ == "__main__":
    demo()
