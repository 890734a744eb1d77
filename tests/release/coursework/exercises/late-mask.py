# exercise: late-mask
# Keep the line above. To grade this file: tinyattn exercise check FILE
"""Find the bug: attention that fades for short sentences.

Attention turns scores into weights by a softmax over a sentence's words, and returns
the weighted average of their vectors. Padding is no word, and must have no say at all.

    scores (B, S)     memory (B, S, D)     mask (B, S), True at real words
    context (B, D)    weights (B, S)       every sentence has at least one word

In pictures of the code below, the padding is blank, as it should be. But a short
sentence in a batch of long ones is translated badly. There is one bug. Fix it with
tensor ops, and without the library's softmax or attention.
"""

import numpy as np

import tinyattn as ta


def attend(
    scores: ta.Tensor, memory: ta.Tensor, mask: np.ndarray
) -> tuple[ta.Tensor, ta.Tensor]:
    """Returns (context, weights)."""
    scores = ta.where(mask, scores, -np.inf)  # no attention to padding
    powers = ta.exp(scores - scores.max(axis=1, keepdims=True))  # cannot overflow
    weights = powers / powers.sum(axis=1, keepdims=True)
    context = (weights[:, :, None] * memory).sum(axis=1)
    return context, weights
