# exercise: multi-head
import numpy as np

import tinyattn as ta


def multi_head(x, memory, Wq, Wk, Wv, Wo, heads, mask):
    d, output = len(Wq) // heads, 0
    for start in range(0, len(Wq), d):
        own = slice(start, start + d)
        scores = x @ (Wq[own].T @ Wk[own]) @ memory.mT / d**0.5
        weights = ta.softmax(ta.where(mask, scores, -np.inf))
        output = output + weights @ memory @ (Wo[:, own] @ Wv[own]).T
    return output
