import numpy as np


def attend_next(x, cache, Wq, Wk, Wv):
    K, V = (x @ Wk.T)[:, None], (x @ Wv.T)[:, None]
    if cache:
        K, V = np.concatenate([cache[0], K], 1), np.concatenate([cache[1], V], 1)
    scores = (K * (x @ Wq.T)[:, None]).sum(axis=2) / len(Wq) ** 0.5
    weights = np.exp(scores - scores.max(1)[:, None])
    weights = weights / weights.sum(1)[:, None]
    return (weights[:, :, None] * V).sum(axis=1), (K, V)


WRONG = [
    ("not divided by √d", " / len(Wq) ** 0.5", ""),
    ("divided by √D", "len(Wq)", "x.shape[1]"),
    ("only to itself", "if cache:", "if False:"),
]
