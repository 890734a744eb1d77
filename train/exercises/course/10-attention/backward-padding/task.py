"""Find the bug: a sentence's encoding changes with the other sentences in its batch.

This is the leftward half of a bidirectional encoder: a plain RNN that starts from h = 0
at a sentence's last word, and ends at its first.

    h_s = tanh(W x_s + U h_s+1 + b)

    x (B, S, D)     mask (B, S), True at real words; the padding is on the right
    W (H, D)        U (H, H)     b (H,)     output (B, S, H), 0 at padding

It takes care over the padding, and a model trains well with it. Yet the translation of
a sentence depends on which others are in its batch. There is one bug. Fix it with
tensor ops, and without the library's recurrent layers.
"""

import numpy as np

import tinyattn as ta


def read_leftwards(
    x: ta.Tensor, mask: np.ndarray, W: ta.Tensor, U: ta.Tensor, b: ta.Tensor
) -> ta.Tensor:
    real = mask[:, :, None]
    wx = (x * real) @ W.T  # padding may hold anything, so wipe it
    h = ta.Tensor(np.zeros((len(x), len(b))), dtype=x.dtype)
    outputs = []
    for s in reversed(range(x.shape[1])):
        h = ta.tanh(wx[:, s] + h @ U.T + b)
        outputs.append(h * real[:, s])
    return ta.stack(outputs[::-1], axis=1)
