import numpy as np

import tinyattn as ta


def read_leftwards(x, mask, W, U, b):
    real = mask[:, :, None]
    wx = (x * real) @ W.T
    h = ta.Tensor(np.zeros((len(x), len(b))), dtype=x.dtype)
    outputs = []
    for s in reversed(range(x.shape[1])):
        h = ta.where(real[:, s], ta.tanh(wx[:, s] + h @ U.T + b), h)
        outputs.append(h * real[:, s])
    return ta.stack(outputs[::-1], axis=1)


WRONG = [
    ("where the longest ends", "where(real[:, s]", "where(real[:, s].any()"),
    ("others are skipped", "real[:, s]", "real[:, s].all()"),
]
BORROWED = """
from tinyattn import nn
def read_leftwards(x, mask, W, U, b):
    rnn = nn.RNN(x.shape[-1], len(b))
    [cell] = rnn.cells
    vars(cell).update(weight_ih=W, weight_hh=U, bias_ih=b, bias_hh=0 * b)
    return rnn(x[:, ::-1], mask=mask[:, ::-1])[0][:, ::-1]
"""
