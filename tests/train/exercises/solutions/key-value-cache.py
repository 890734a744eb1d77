import numpy as np


def attend_next(x, cache, Wq, Wk, Wv):
    K, V = (x @ Wk.T)[:, None], (x @ Wv.T)[:, None]
    if cache:
        K, V = np.concatenate([cache[0], K], 1), np.concatenate([cache[1], V], 1)
    scores = (K * (x @ Wq.T)[:, None]).sum(axis=2) / len(Wq) ** 0.5
    e = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights = e / e.sum(axis=1, keepdims=True)
    return (weights[:, :, None] * V).sum(axis=1), (K, V)


WRONG = [
    ("not divided by √d", " / len(Wq) ** 0.5", ""),
    ("divided by √D", "len(Wq)", "x.shape[1]"),
    ("only to itself", "if cache:", "if False:"),
]
