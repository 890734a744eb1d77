"""Go further: attention that never holds all its scores at once.

A query's context is Σ_s exp(e_s) v_s / Σ_s exp(e_s). To keep exp from overflowing,
softmax first takes off the largest score, which seems to need all the scores before any
can be used. Milakov and Gimelshein (2018) showed that it does not, and FlashAttention
is built on that: the keys come a block at a time, and each is forgotten once used.

`absorb` takes a summary of the blocks so far, which is None at first, and returns a new
summary with one more block in it. `context` turns a summary into the exact result. The
summary is a tuple of arrays of your choice, whose sizes do not depend on the number of
keys. Think what must happen to it when a block brings a new largest score.

    scores (B, n) and values (B, n, D): a block of n keys, for each of B queries
    context (B, D)

Scores may be as large as ±1000. A hidden key has the score -inf, and a whole block may
be hidden, but each query sees some key in the end. Do not write into the old summary.
Use NumPy alone.
"""

import numpy as np

Summary = tuple[np.ndarray, ...]


def absorb(summary: Summary | None, scores: np.ndarray, values: np.ndarray) -> Summary:
    raise NotImplementedError


def context(summary: Summary) -> np.ndarray:
    raise NotImplementedError
