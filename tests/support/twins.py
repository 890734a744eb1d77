"""The twins that take a layer, as functions of tensors alone."""

from tinyattn import nn
from tinyattn.nn import local, loss, scores


def output_loss(x, weight, ids, smoothing):
    layer = nn.Linear(1, 1, bias=False)
    vars(layer).update(weight=weight)
    return loss.output_loss(layer, x, ids, smoothing)


def attend_near(query, keys, memory, p, lengths, window, gaussian):
    arguments = query, keys, memory, lengths, abs(p), window, gaussian
    return local.attend_near(scores.Dot(), *arguments)
