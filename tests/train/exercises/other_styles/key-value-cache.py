# exercise: key-value-cache
import numpy as np


def attend_next(x, cache, Wq, Wk, Wv):
    q, K, V = np.einsum("bi,ndi->nbd", x, np.array([Wq, Wk, Wv]))
    K, V = K[:, None], V[:, None]
    if cache is not None:
        K, V = np.hstack([cache[0], K]), np.hstack([cache[1], V])
    scores = np.einsum("bd,btd->tb", q, K) / len(Wq) ** 0.5
    weights = np.exp(scores - np.logaddexp.reduce(scores))
    return [np.einsum("tb,btd->bd", weights, V), [K, V]]
