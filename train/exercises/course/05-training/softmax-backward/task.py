"""Build: softmax's backward rule.

Along the last axis, y_i = exp(x_i) / Σ_k exp(x_k). Every y_i depends on every x_j of
its row, so the chain rule has a sum in it:

    dx_j = Σ_i dy_i ∂y_i/∂x_j

Work out ∂y_i/∂x_j for i = j and for i ≠ j. Both can be written with y alone, which is
why x is not given. If you simplify the sum, you will need no (S, S) matrix.

    y, dy and dx (..., S): one row, or any batch of rows

Use NumPy alone.
"""

import numpy as np


def softmax_backward(y: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Returns dx, given y = softmax(x) and dy = ∂loss/∂y."""
    raise NotImplementedError
