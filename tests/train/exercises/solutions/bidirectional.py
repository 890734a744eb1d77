import numpy as np

import tinyattn as ta


def bidirectional(rightwards, leftwards, x, lengths):
    s, n = np.arange(x.shape[1]), lengths[:, None]
    flip = np.arange(len(x))[:, None], np.where(s < n, n - 1 - s, s)
    both = ta.concatenate([rightwards(x), leftwards(x[flip])[flip]], axis=-1)
    return both * (s < n)[:, :, None]


LEFT = "leftwards(x[flip])[flip]"
WRONG = [
    ("another word's vector", LEFT, "leftwards(x[flip])"),
    ("reads the padding before", LEFT, "leftwards(x[:, ::-1])[:, ::-1]"),
    ("reads a 0, too", LEFT, "leftwards((x * (s < n)[..., None])[:, ::-1])[:, ::-1]"),
    ("is passed on", " * (s < n)[:, :, None]", ""),
]
BORROWED = """
from tinyattn import nn
def bidirectional(rightwards, leftwards, x, lengths):
    layers = [lambda x, mask, f=f: (f(x), []) for f in (rightwards, leftwards)]
    return nn.Bidirectional(*layers)(x)[0]
"""
