# exercise: fused-layer-norm
import numpy as np


def forward(x, gain, bias, eps):
    D = x.shape[-1]
    centre = np.eye(D) - 1 / D
    sigma = np.sqrt(x.var(axis=-1, keepdims=True) + eps)
    n = x @ centre / sigma

    def rule(dy):
        outer = np.einsum("...i,...j->...ij", n, n) / D
        dx = np.einsum("...i,...ij->...j", dy * gain, centre - outer) / sigma
        return [dx, sum((dy * n).reshape(-1, D)), sum(dy.reshape(-1, D))]

    return [gain * n + bias, rule]


def backward(saved, dy):
    return saved(dy)
