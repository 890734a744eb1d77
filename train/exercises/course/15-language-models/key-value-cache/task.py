"""Build: self-attention that writes one word at a time, with a cache.

A language model writes a word, reads it, and writes the next. A word attends only to
itself and to the words before it, so the keys and values of the earlier words never
change. It is enough to compute them once and to keep them. That is the cache.

For the newest word's vector x, with one head:

    q = x Wqᵀ     k = x Wkᵀ     v = x Wvᵀ
    K and V are the cache's keys and values, with k and v added at the end
    output = softmax(q Kᵀ / √d) V

    x (B, D)     Wq, Wk and Wv (d, D)     output (B, d)     K and V (B, t, d)

The cache is the pair (K, V), or None before the first word. Return a new cache, and
leave the old one as it is: a beam search goes on from it more than once. The scores may
be large, so the softmax must not overflow. Use NumPy alone.
"""

import numpy as np

Cache = tuple[np.ndarray, np.ndarray]


def attend_next(
    x: np.ndarray, cache: Cache | None, Wq: np.ndarray, Wk: np.ndarray, Wv: np.ndarray
) -> tuple[np.ndarray, Cache]:
    """Returns (output, the new cache)."""
    raise NotImplementedError
