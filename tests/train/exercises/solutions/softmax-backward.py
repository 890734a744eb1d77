def softmax_backward(y, dy):
    return y * (dy - (y * dy).sum(axis=-1, keepdims=True))


WRONG = [
    ("as for a sigmoid", ".sum(axis=-1, keepdims=True)", ""),
    ("rows are being mixed", "axis=-1, keepdims=True", ""),
    ("rows are being mixed", ", keepdims=True", ""),
    ("changed its argument", "return y * (", "dy *= 2; return y / 2 * ("),
]
BORROWED = """
import numpy as np
import tinyattn as ta
def softmax_backward(y, dy):
    x = ta.Tensor(np.log(y), requires_grad=True)
    ta.softmax(x).backward(dy)
    return x.grad.numpy()
"""
