# exercise: softmax-backward
import numpy as np


def softmax_backward(y, dy):
    return np.einsum("...i,...j,...ij->...j", y, y, dy[..., None, :] - dy[..., None])
