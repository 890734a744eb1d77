"""Random numbers. They come from the host, so every device sees the same ones."""

from contextlib import AbstractContextManager

import numpy as np

from .mode import mode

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
