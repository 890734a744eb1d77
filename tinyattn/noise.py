"""Random numbers. They come from the host, so every device sees the same ones."""

import math
from contextlib import AbstractContextManager

import numpy as np

from .backend import Array
from .fused.kernels import pointwise
from .mode import mode
from .tensor import Tensor

_generator = np.random.default_rng()


def seed(value: int) -> None:
    """Make initial weights and dropout repeatable from here on."""
    global _generator
    _generator = np.random.default_rng(value)


def seeded(*key: int) -> AbstractContextManager[None]:
    """In this block, and in this thread, the noise is a function of the key alone.

    The trainer's key is (seed, step, shard), so a resumed run has no stream to restore.
    """
    return mode.set(noise=np.random.default_rng(key))


def generator() -> np.random.Generator:
    return mode.noise or _generator


def dropout_scale(x: Tensor, p: float) -> Tensor:
    """For each element of x: 0 with probability p, otherwise 1 / (1 - p)."""
    key = generator().integers(2**64, dtype=np.uint64)
    counters = x.xp.arange(math.ceil(x.size / 4), dtype=np.uint64)
    draws = scramble(counters, key).view(np.uint16)[: x.size]  # four to a counter
    dropped = min(round(p * 2**16), 2**16 - 1)
    scale = x.dtype.type(2**16 / (2**16 - dropped))
    return Tensor.wrap(survivors(draws, dropped, scale).reshape(x.shape))


@pointwise
def survivors(draws: Array, dropped: int, scale: np.floating) -> Array:
    return (draws >= dropped) * scale


@pointwise
def scramble(counters: Array, key: np.uint64) -> Array:
    """The SplitMix64 hash: 64 random-looking bits from a counter and a key."""
    z = counters * np.uint64(0x9E3779B97F4A7C15) + key
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
