import numpy as np


def forward(x, gain, bias, eps):
    sigma = np.sqrt(x.var(axis=-1, keepdims=True) + eps)
    n = (x - x.mean(axis=-1, keepdims=True)) / sigma
    return gain * n + bias, (n, sigma, gain)


def backward(saved, dy):
    n, sigma, gain = saved
    dn, rows = dy * gain, tuple(range(dy.ndim - 1))
    through_mean = dn.mean(axis=-1, keepdims=True)
    through_sigma = n * (dn * n).mean(axis=-1, keepdims=True)
    return (dn - through_mean - through_sigma) / sigma, (dy * n).sum(rows), dy.sum(rows)


WRONG = [
    ("outside the root", " + eps)", ") + eps"),
    ("divided by D - 1", "x.var(", "x.var(ddof=1, "),
    ("Is μ taken for a constant", " - through_mean", ""),
    ("Is σ taken for a constant", " - through_sigma", ""),
    ("gain is left out", "dy * gain", "dy"),
    ("Every axis but the last", "tuple(range(dy.ndim - 1))", "0"),
]
BORROWED = """
from tinyattn import Tensor, fused
def forward(x, gain, bias, eps):
    y = fused.layer_norm(*(Tensor(a, True) for a in (x, gain, bias)), eps)
    return y.numpy(), y
def backward(y, dy):
    y.backward(dy, retain_graph=True)
    return [x.grad.numpy() for x in y.node.inputs]
"""
