"""Build: the backward rule of a matrix product.

For Y = A B, each element is y_nm = Σ_k a_nk b_km. Given dY = ∂loss/∂Y, find dA and dB.
Ask which elements of Y a single a_nk touches, and by how much; then try to write the
whole answer with matrix products, so that it needs no loop.

    a (N, K)       b (K, M)       dy (N, M)
    a (B, N, K)    b (B, K, M)    dy (B, N, M)    a batch: B products, each on its own
    a (B, N, K)    b (K, M)       dy (B, N, M)    one weight matrix for a whole batch

da has the shape of a, and db has the shape of b. Use NumPy alone.
"""

import numpy as np


def matmul_backward(
    a: np.ndarray, b: np.ndarray, dy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (da, db)."""
    raise NotImplementedError
