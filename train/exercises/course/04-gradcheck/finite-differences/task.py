"""Build: a gradient measured by finite differences.

A gradient check needs a second opinion that knows no calculus. Move one element of x a
little to each side, leave the others alone, and see how f changes:

    ∂f/∂x_i ≈ (f(x + h e_i) - f(x - h e_i)) / 2h

Here e_i is 1 at element i and 0 elsewhere, and h is `step`. Looking to both sides makes
the error shrink as h², so the result is exact for a parabola, however long the step.

f takes an array of x's shape and returns one number. x may have any shape, and may hold
float32 or whole numbers, in which a small step is rounded away. Leave x as you found
it. Use NumPy alone.
"""

from collections.abc import Callable

import numpy as np


def numerical_gradient(
    f: Callable[[np.ndarray], float], x: np.ndarray, step: float = 1e-6
) -> np.ndarray:
    """An array of x's shape, with ∂f/∂x_i in the place of each x_i."""
    raise NotImplementedError
