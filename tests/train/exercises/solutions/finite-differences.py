import numpy as np


def numerical_gradient(f, x, step=1e-6):
    x = x.astype(np.float64)
    gradient = np.zeros_like(x)
    for i in np.ndindex(x.shape):
        up, down = x.copy(), x.copy()
        up[i] += step
        down[i] -= step
        gradient[i] = (f(up) - f(down)) / (2 * step)
    return gradient


WRONG = [
    (
        "`step` is not used",
        "    gradient = np.zeros_like(x)",
        "    gradient, step = np.zeros_like(x), 1e-6",
    ),
    ("twice too steep", "(2 * step)", "step"),
    ("one side only", "f(down)) / (2 * step)", "f(x)) / step"),
    ("one and the same array", "x.copy(), x.copy()", "x, x"),
    ("is rounded", "x.astype(np.float64)", "x.copy()"),
]
BORROWED = """
import tinyattn as ta
def numerical_gradient(f, x, step=1e-6):
    return ta.gradcheck(f, x)
"""
