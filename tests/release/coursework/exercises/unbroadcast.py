# exercise: unbroadcast
# Keep the line above. To grade this file: tinyattn exercise check FILE
"""Build: a gradient that undoes broadcasting.

In `x + b`, with x of shape (2, 3) and b of shape (3,), NumPy acts as if b had been
copied into both rows. Call that copy y = np.broadcast_to(b, (2, 3)). The backward pass
knows dy = ∂loss/∂y, which has y's shape, and needs db, which has b's.

Broadcasting lines two shapes up at their right ends, and copies in two ways: it adds
axes in front, and it stretches axes of length 1. Either, both or neither may happen:

    (3,) -> (2, 3)     (2, 1) -> (2, 3)     (2, 1) -> (4, 2, 3)     () -> (2, 3)

By the chain rule, db_i = Σ_j dy_j ∂y_j/∂b_i, where j runs over every element of y.

Use NumPy alone.
"""

import numpy as np


def unbroadcast(dy: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The gradient for an array of `shape` that was broadcast to `dy.shape`."""
    dy = dy.sum(axis=tuple(range(dy.ndim - len(shape))))
    stretched = tuple(axis for axis, n in enumerate(shape) if n == 1)
    return dy.sum(axis=stretched, keepdims=True)
