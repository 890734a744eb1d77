# exercise: rotary
import numpy as np

import tinyattn as ta


def rotate(x, positions):
    d, rows = x.shape[-1], []
    for t, m in enumerate(positions):
        R = np.zeros((d, d))
        for i in range(0, d, 2):
            z = np.exp(1j * m / 10000 ** (i / d))
            R[i : i + 2, i : i + 2] = [[z.real, z.imag], [-z.imag, z.real]]
        rows.append(x[..., t, :] @ ta.Tensor(R, dtype=x.dtype))
    return ta.stack(rows, axis=-2)
