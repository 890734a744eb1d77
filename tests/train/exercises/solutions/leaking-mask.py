import numpy as np

import tinyattn as ta


def causal_attention(q, k, v):
    T, S = q.shape[-2], k.shape[-2]
    visible = np.arange(S) <= S - T + np.arange(T)[:, None]
    scores = q @ k.mT / q.shape[-1] ** 0.5
    weights = ta.softmax(ta.where(visible, scores, -np.inf))
    return weights @ v, weights


WRONG = [
    (
        "first word's output",
        "ta.where(visible, scores, -np.inf)",
        "scores - 1e4 * ~visible",
    ),
    ("does not see itself", "<=", "<"),
    ("they are the last", "S - T + ", ""),
    ("far ahead", "<=", ">="),
]
BORROWED = """
import numpy as np
from tinyattn import nn
def causal_attention(q, k, v):
    T, S = q.shape[-2], k.shape[-2]
    return nn.scaled_dot_product_attention(q, k, v, np.tri(T, S, S - T, bool)[None])
"""
