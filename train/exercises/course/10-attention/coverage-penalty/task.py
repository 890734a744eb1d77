"""Go further: a penalty for source words that nobody looked at.

A translator can drop half a sentence and still sound fluent. Its attention gives it
away: some source words never get any. Wu et al. (2016) turn that into a score.

A source word's coverage is all the weight that it gets, over the whole translation.
Coverage above 1 counts as 1, so that staring at one word cannot make up for skipping
another. Coverage below FLOOR counts as FLOOR, so that the result is finite. Then

    penalty = β Σ log coverage, over the source words

which is 0 at best, and otherwise negative. Padding, on either side, has no part in it.

    weights (B, T, S): at target step t, the weight on source word s
    source_mask (B, S) and target_mask (B, T), True at real tokens
    penalty (B,)

Use tensor ops, so that a model can be trained on it too.
"""

import numpy as np

import tinyattn as ta

FLOOR = 1e-6


def coverage_penalty(
    weights: ta.Tensor, source_mask: np.ndarray, target_mask: np.ndarray, beta: float
) -> ta.Tensor:
    raise NotImplementedError
