import numpy as np


def sparsemax(z):
    falling = -np.sort(-z, axis=-1)
    thresholds = (falling.cumsum(axis=-1) - 1) / np.arange(1, z.shape[-1] + 1)
    tau = thresholds.max(axis=-1, keepdims=True)
    return np.maximum(z - tau, 0)


def sparsemax_backward(p, dp):
    kept = p > 0
    mean = (dp * kept).sum(-1, keepdims=True) / kept.sum(-1, keepdims=True)
    return kept * (dp - mean)


SOFTMAX = "p * (dp - (p * dp).sum(-1, keepdims=True))"
WRONG = [
    ("dz:", "p > 0", "p > 1e-3"),
    ("τ is wrong", "thresholds.max(axis=-1, keepdims=True)", "thresholds[..., -1:]"),
    ("sorted order", "z - tau", "falling - tau"),
    ("is no help", "np.maximum(z - tau, 0)", "z.clip(0.01) / z.clip(0.01).sum()"),
    ("τ held fixed", "(dp - mean)", "dp"),
    ("below τ gets a gradient", "kept * (dp - mean)", "dp - mean"),
    ("softmax's rule", "kept * (dp - mean)", SOFTMAX),
]
