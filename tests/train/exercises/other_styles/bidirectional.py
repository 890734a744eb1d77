# exercise: bidirectional
import numpy as np

import tinyattn as ta


def bidirectional(rightwards, leftwards, x, lengths):
    rows = []
    for b, n in enumerate(lengths):
        words = x[b : b + 1, :n]
        halves = [rightwards(words)[0], leftwards(words[:, ::-1])[0, ::-1]]
        both = ta.concatenate(halves, axis=1)
        rows.append(ta.Tensor(np.eye(x.shape[1], n), dtype=x.dtype) @ both)
    return ta.stack(rows)
