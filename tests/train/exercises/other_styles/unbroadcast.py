# exercise: unbroadcast
import math

import numpy as np


def unbroadcast(dy, shape):
    size = math.prod(shape)
    owners = np.broadcast_to(np.arange(size).reshape(shape), dy.shape)
    return np.bincount(owners.ravel(), dy.ravel(), size).reshape(shape)
