"""Build: masked multi-head attention.

Project the queries' words, and the words that they look at, three ways:

    Q = x Wqᵀ     K = memory Wkᵀ     V = memory Wvᵀ

Each of the H heads takes its own d = D / H neighbouring columns of Q, K and V: the
first head the first d, and so on. On those it computes

    softmax(Q Kᵀ / √d) V

where a query gives no weight to a key that its row of the mask hides. Lay the heads'
results side by side, in the same order, and project them by Woᵀ.

    x (B, T, D)     memory (B, S, D)     Wq, Wk, Wv and Wo (D, D)     output (B, T, D)
    mask (B, T, S), True where a query may attend; it is the same for all heads

Every query may attend to something. Use tensor ops; `ta.softmax` takes a mask with as
many axes as the scores. The library's attention and scores are not allowed.
"""

import numpy as np

import tinyattn as ta


def multi_head(
    x: ta.Tensor,
    memory: ta.Tensor,
    Wq: ta.Tensor,
    Wk: ta.Tensor,
    Wv: ta.Tensor,
    Wo: ta.Tensor,
    heads: int,
    mask: np.ndarray,
) -> ta.Tensor:
    raise NotImplementedError
