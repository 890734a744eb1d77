"""Find the bug: a decoder with a perfect loss that cannot translate.

In a decoder's self-attention, a word may look at itself and at the words before it.

    q (..., T, d)     k and v (..., S, d)     output (..., T, d)     weights (..., T, S)

The queries belong to the last T of the S words. In training, T = S. In a search, the
earlier words' keys and values come from a cache, and T is less than S.

With the code below, the training loss falls to nothing faster than ever, and the
translations are nonsense. There is one bug. Fix it with tensor ops, and without the
library's attention.
"""

import numpy as np

import tinyattn as ta


def causal_attention(
    q: ta.Tensor, k: ta.Tensor, v: ta.Tensor
) -> tuple[ta.Tensor, ta.Tensor]:
    """Returns (output, weights)."""
    T, S = q.shape[-2], k.shape[-2]
    known = S - T + np.arange(1, T + 1)  # how many words there are, up to each query's
    visible = np.arange(S) <= known[:, None]  # (T, S)
    scores = q @ k.mT / q.shape[-1] ** 0.5
    weights = ta.softmax(ta.where(visible, scores, -np.inf))
    return weights @ v, weights
