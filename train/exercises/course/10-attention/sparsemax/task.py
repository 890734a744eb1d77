"""Go further: sparsemax, an attention that can say "not at all".

Softmax gives every word some weight. Sparsemax (Martins and Astudillo 2016) gives the
probability vector that lies closest to the scores z, and many of its elements are 0.
That vector has the form

    p_i = max(z_i - τ, 0),    with the one threshold τ that makes Σ p_i = 1.

So sparsemax([1.0, 0.6, -1.0]) = [0.7, 0.3, 0]. Find a way to get τ. It would be easy if
you knew how many elements stay above it, and those are always the largest.

Then derive the backward rule. A small move of z does not change which elements are
above τ, but it does move τ. tinyattn has no sparsemax, so try your rule against finite
differences, as the grader will.

    z, p, dp and dz (..., S): one row, or any batch of rows

Use NumPy alone.
"""

import numpy as np


def sparsemax(z: np.ndarray) -> np.ndarray:
    """Returns p, along the last axis."""
    raise NotImplementedError


def sparsemax_backward(p: np.ndarray, dp: np.ndarray) -> np.ndarray:
    """Returns dz, given p = sparsemax(z) and dp = ∂loss/∂p."""
    raise NotImplementedError
