# exercise: finite-differences
import numpy as np


def numerical_gradient(f, x, step=1e-6):
    moves = step * np.eye(x.size).reshape(x.size, *x.shape)
    slopes = [(f(x + move) - f(x - move)) / step / 2 for move in moves]
    return np.reshape(slopes, x.shape)
