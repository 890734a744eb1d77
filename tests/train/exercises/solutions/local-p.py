import numpy as np

import tinyattn as ta


def position(h, W, v, lengths):
    return ta.sigmoid(ta.tanh(h @ W.T) @ v) * lengths


def local_weights(scores, p, lengths, window):
    s, p = np.arange(scores.shape[1])[None], p[:, None]
    inside = (abs(s - np.floor(p.data)) <= window) & (s < lengths[:, None])
    bell = ta.exp(-((s - p) ** 2) / (2 * (window / 2) ** 2))
    return ta.softmax(scores, mask=inside) * bell


WRONG = [
    ("should be", "np.floor(p.data)", "np.ceil(p.data) + 1"),
    ("longest sentence's length", "* lengths", "* lengths.max()"),
    ("twice too wide", "(window / 2)", "window"),
    ("over the whole sentence", "scores, mask=inside)", "scores) * inside"),
    ("reaches into the padding", " & (s < lengths[:, None])", ""),
    ("cuts the graph", "(s - p)", "(s - p.detach())"),
]
BORROWED = """
from tinyattn import nn
def position(h, W, v, lengths):
    layer = nn.LuongAttention(len(v), span="local-p")
    del layer.W_p.weight, layer.v_p  # to make room for plain tensors
    layer.W_p.weight, layer.v_p = W, v
    return layer.position(h, lengths, 0)
def local_weights(scores, p, lengths, window):
    return nn.LuongAttention(1, "dot", "local-p", window, "product")
"""
