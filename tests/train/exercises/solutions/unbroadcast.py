def unbroadcast(dy, shape):
    dy = dy.sum(axis=tuple(range(dy.ndim - len(shape))))
    stretched = tuple(axis for axis, n in enumerate(shape) if n == 1)
    return dy.sum(axis=stretched, keepdims=True)


WRONG = [
    ("averaged", ".sum(", ".mean("),
    ("axis of length 1 has gone missing", ", keepdims=True", ""),
    (
        "should be (",
        "tuple(range(dy.ndim - len(shape)))",
        "(0,) * (dy.ndim > len(shape))",
    ),
]
BORROWED = """
from tinyattn import Tensor, autograd
import numpy as np
def unbroadcast(dy, shape):
    return autograd.unbroadcast(Tensor(dy), Tensor(np.zeros(shape)), "").numpy()
"""
