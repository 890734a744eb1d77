"""Build: local attention around a predicted place, as Luong has it.

From its state h the decoder predicts a place in a source of n real words:

    p = n σ(vᵀ tanh(W h))

It then attends only to the window of positions s from ⌊p⌋ - D to ⌊p⌋ + D that lie in
the sentence; D is `window`. The weights are a softmax of the scores over that window,
and each is then multiplied by a bell around p, whose spread is half of D:

    exp(-(s - p)² / (2 spread²))

They no longer sum to 1. Outside the window they are 0. Choosing the window has no
gradient, so the bell is the only way by which p can learn.

    h (B, H)          W (A, H)     v (A,)     lengths (B,), whole numbers     p (B,)
    scores (B, S)     weights (B, S)

Use tensor ops; `ta.softmax` takes a mask. For the window, `p.numpy()` gives p as a
plain array. `nn.LuongAttention` is not allowed.
"""

import numpy as np

import tinyattn as ta


def position(
    h: ta.Tensor, W: ta.Tensor, v: ta.Tensor, lengths: np.ndarray
) -> ta.Tensor:
    """Returns p."""
    raise NotImplementedError


def local_weights(
    scores: ta.Tensor, p: ta.Tensor, lengths: np.ndarray, window: int
) -> ta.Tensor:
    raise NotImplementedError
