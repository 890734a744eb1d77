# exercise: matmul-backward
import numpy as np


def matmul_backward(a, b, dy):
    da, db = np.zeros(a.shape), np.zeros(b.shape)
    for *batch, n, m in np.ndindex(dy.shape):
        row, column = (*batch, n), (*batch[: b.ndim - 2], slice(None), m)
        da[row] += dy[row][m] * b[column]
        db[column] += dy[row][m] * a[row]
    return [da, db]
