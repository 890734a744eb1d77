"""Dropout's random numbers come from a hash, so every device draws the same ones."""

import math
from typing import Any

import numpy as np

from .. import noise
from ..autograd import record
from ..backend import Array
from ..tensor import Tensor
from .kernels import pointwise
from .switch import usual

LEVELS = 2**16  # each draw has 16 bits


def random_like(x: Tensor) -> Tensor:
    """For each element of x, a number drawn uniformly between 0 and 1."""
    return Tensor.wrap((draws(x).astype(np.float32) + 0.5) / LEVELS)


def dropout(x: Tensor, p: float) -> Any:
    """The same draws, compared as integers. The mask is boolean, to save memory."""
    threshold = math.ceil(float(np.float32(p)) * LEVELS - 0.5)
    if not (usual(x) and isinstance(p, float) and 0 <= threshold < LEVELS):
        return NotImplemented
    scale = x.dtype.type(1 / (1 - p))
    return masking(x, draws(x) >= threshold, scale)


def masking(x: Tensor, keep: Array, scale: np.floating) -> Tensor:
    """y = x keep scale, so dx = dy keep scale."""
    y = masked(x.data, keep, scale)
    return record(y, (x, lambda dy, y: masking(dy, keep, scale)))


def draws(x: Tensor) -> Array:
    key = noise.generator().integers(2**64, dtype=np.uint64)
    counters = x.xp.arange(math.ceil(x.size / 4), dtype=np.uint64)  # four draws each
    return splitmix64(counters, key).view(np.uint16)[: x.size].reshape(x.shape)


@pointwise
def masked(x: Array, keep: Array, scale: np.floating) -> Array:
    y = x * keep
    y *= scale
    return y


@pointwise
def splitmix64(counters: Array, key: np.uint64) -> Array:
    """The SplitMix64 hash: 64 random-looking bits from a counter and a key."""
    z = counters * np.uint64(0x9E3779B97F4A7C15)
    z += key
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z
