import tinyattn as ta


def multi_head(x, memory, Wq, Wk, Wv, Wo, heads, mask):
    B, T, D = x.shape
    d = D // heads

    def split(y):
        return y.reshape(B, -1, heads, d).swapaxes(1, 2)

    q, k, v = split(x @ Wq.T), split(memory @ Wk.T), split(memory @ Wv.T)
    weights = ta.softmax(q @ k.mT / d**0.5, mask=mask[:, None])
    return (weights @ v).swapaxes(1, 2).reshape(B, T, D) @ Wo.T


WRONG = [
    ("should be", ", mask=mask[:, None])", " - 100.0 * ~mask[:, None])"),
    ("not scaled down", " / d**0.5", ""),
    ("not by a head's", "d**0.5", "D**0.5"),
    ("never moves a number", "(B, -1, heads, d).swapaxes(1, 2)", "(B, heads, -1, d)"),
    ("never moves a number", "v).swapaxes(1, 2)", "v)"),
    ("until a key is hidden", ", mask=mask[:, None])", ") * mask[:, None]"),
]
BORROWED = """
from tinyattn import nn
def multi_head(x, memory, Wq, Wk, Wv, Wo, heads, mask):
    q, k, v = x @ Wq.T, memory @ Wk.T, memory @ Wv.T
    return nn.scaled_dot_product_attention(q, k, v, mask)[0] @ Wo.T
"""
