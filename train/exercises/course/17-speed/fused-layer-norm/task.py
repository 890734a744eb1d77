"""Build: layer norm as one op, with its backward pass by hand.

In tensor ops, layer norm is ten nodes of a graph, each with its own temporary arrays.
As one op it is far cheaper, but autograd can no longer see inside. Along the last axis:

    μ = mean(x)     σ = √(mean((x - μ)²) + ε)     n = (x - μ) / σ     y = γ n + β

Write the forward pass, and have it save whatever the backward pass will need. Then
derive dx, dγ and dβ. Take care over dx: an element of x reaches y directly, through μ,
and through σ.

    x, y, dy and dx (..., D)     gain γ, bias β and their gradients (D,)

Use NumPy alone. Do not write into the arrays that you are given, or have saved.
"""

from typing import Any

import numpy as np


def forward(
    x: np.ndarray, gain: np.ndarray, bias: np.ndarray, eps: float
) -> tuple[np.ndarray, Any]:
    """Returns y, and anything that you like, which `backward` gets as `saved`."""
    raise NotImplementedError


def backward(saved: Any, dy: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns (dx, dgain, dbias)."""
    raise NotImplementedError
