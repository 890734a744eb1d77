"""Stands in for the one sort of Thrust that tinyattn uses: NumPy does it.

Thrust comes as machine code for a GPU, so its other functions raise.
"""

import math

import numpy as np

from .cublas import numbers
from .device import Event, log


def install():
    from cupy.cuda import thrust

    thrust.argsort = argsort


def argsort(dtype, indices, data, keys, shape):
    """Along the last axis. Like Thrust's, it is stable and puts NaN last."""
    log.append(Event("launch", "argsort", dtype == np.float64))
    size = math.prod(shape)
    order = numbers(data, size, dtype).reshape(shape).argsort(kind="stable")
    numbers(indices, size, np.intp)[:] = order.ravel()
