# exercise: backward-padding
import numpy as np

import tinyattn as ta


def read_leftwards(x, mask, W, U, b):
    rows = []
    for row, n in enumerate(mask.sum(axis=1)):
        h = ta.Tensor(np.zeros(len(b)), dtype=x.dtype)
        outputs = [h] * x.shape[1]
        for s in range(n - 1, -1, -1):
            outputs[s] = h = ta.tanh(W @ x[row, s] + U @ h + b)
        rows.append(ta.stack(outputs))
    return ta.stack(rows)
