"""The twins that take a layer, as functions of tensors alone."""

import numpy as np

from tinyattn import nn
from tinyattn.nn import local, loss, recurrent, scores


def output_loss(x, weight, ids, smoothing):
    layer = nn.Linear(1, 1, bias=False)
    vars(layer).update(weight=weight)
    return loss.output_loss(layer, x, ids, smoothing)


def attend_near(query, keys, memory, p, lengths, window, gaussian):
    arguments = query, keys, memory, lengths, abs(p), window, gaussian
    return local.attend_near(scores.Dot(), *arguments)


def scan(x, W, U, b, *state):
    """An LSTM if the state is a pair, and else a GRU. The last row ends early."""
    cell = (nn.LSTMCell if state[1:] else nn.GRUCell)(1, 1)
    vars(cell).update(weight_ih=W, weight_hh=U, bias_ih=b, bias_hh=b)
    mask = np.ones(x.shape[:2], bool)
    mask[-1, 1:] = False
    return recurrent.scan(cell, x, state if state[1:] else state[0], mask)
