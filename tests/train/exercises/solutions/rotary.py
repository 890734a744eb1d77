import numpy as np

import tinyattn as ta


def rotate(x, positions):
    d = x.shape[-1]
    angles = positions[:, None] * 10_000 ** (-np.arange(0, d, 2) / d)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    a, b = x[..., 0::2], x[..., 1::2]
    return ta.stack([a * cos - b * sin, a * sin + b * cos], axis=-1).reshape(x.shape)


WRONG = [
    ("clockwise", "np.sin(angles)", "np.sin(-angles)"),
    ("A turn keeps lengths", "cos - b", "cos + b"),
    ("exponent of θ", "np.arange(0, d, 2)", "np.arange(d // 2)"),
    ("not end up as neighbours", "ta.stack", "ta.concatenate"),
    ("are not used", "positions[:, None]", "np.arange(len(positions))[:, None]"),
]
BORROWED = "from tinyattn.nn import rotate"
