# exercise: leaking-mask
import numpy as np

import tinyattn as ta


def causal_attention(q, k, v):
    T, S = q.shape[-2], k.shape[-2]
    rows = []
    for t in range(T):
        n = S - T + t + 1
        scores = (q[..., t : t + 1, :] * k[..., :n, :]).sum(axis=-1)
        w = ta.softmax(scores / q.shape[-1] ** 0.5)
        rows.append(w @ ta.Tensor(np.eye(n, S), dtype=w.dtype))
    weights = ta.stack(rows, axis=-2)
    return [weights @ v, weights]
