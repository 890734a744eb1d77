# exercise: induction-head
import numpy as np


def previous_token_head(V, T):
    Wq, Wk, Wv = np.zeros((3, 2 * V + T, 2 * V + T))
    for t in range(1, T):
        Wq[V + t, t - 1] = Wk[V + t - 1, t - 1] = 4
    for i in range(V):
        Wv[i, V + T + i] = 1
    return [Wq, Wk, Wv]


def induction_head(V, T):
    first = np.eye(2 * V + T, V)
    return [first.tolist(), 12 * np.roll(first, V + T, axis=0), first]
