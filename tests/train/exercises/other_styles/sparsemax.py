# exercise: sparsemax
import numpy as np


def sparsemax(z):
    high = z.max(axis=-1, keepdims=True)
    low = high - 1
    for _ in range(60):
        tau = (low + high) / 2
        over = np.maximum(z - tau, 0).sum(axis=-1, keepdims=True) > 1
        low, high = np.where(over, tau, low), np.where(over, high, tau)
    return np.maximum(z - high, 0)


def sparsemax_backward(p, dp):
    return np.where(p > 0, dp - np.mean(dp, axis=-1, keepdims=True, where=p > 0), 0)
