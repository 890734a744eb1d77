"""A matrix product as many small products, which some processors do faster.

OpenBLAS usually copies both matrices into another layout, and clears the result before
it adds to it. For layers as narrow as ours, that is a third of its time. With AVX-512
it has a second method, for small products only, which does neither. So we cut B into
panels of 64 columns and A into groups of rows. Each pair gives one tile of A B, and one
call of `np.matmul` computes all the tiles.

Without that second method, or with BLAS on several threads, tiles are slower. So they
are off unless the trainer, which knows the machine, turns them on.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from ..backend import Array

PANEL = 64  # columns: four of the processor's vectors
SMALL = 1_000_000  # the most multiplications in what OpenBLAS calls a small product
DEEPEST = 1280  # rows of B; with more, a tile has too few rows to be fast
WIDEST = 1024  # columns of B; a wider product gains nothing
FEWEST, MANY = 24, 256  # rows of A


class Kept(threading.local):
    """The panels of the weights that this thread has used, or None if tiles are off."""

    panels: dict[object, tuple[Array, Array]] | None = None


kept = Kept()


@contextmanager
def enabled(on: bool = True) -> Iterator[None]:
    """Use tiles in this block and in this thread. No weight may change in the block."""
    before, kept.panels = kept.panels, {} if on else None
    try:
        yield
    finally:
        kept.panels = before


def suit(b: Array) -> bool:
    """Whether tiles are on, and are faster for a product with this matrix."""
    if kept.panels is None or type(b) is not np.ndarray or b.dtype != np.float32:
        return False
    return len(b) <= DEEPEST and b.shape[1] <= WIDEST and b.shape[1] % PANEL == 0


def times(b: Array) -> Callable[[Array], Array]:
    """The function a -> a @ b."""
    return partial(multiply, panels=cut(b)) if suit(b) else lambda a: a @ b


def times_weight(a: Array, w: Array) -> Array:
    """a @ w. A recurrent layer has few rows and many steps, so its panels are kept."""
    if kept.panels is None or len(a) < FEWEST or not suit(w):
        return a @ w
    if len(a) >= MANY:
        return multiply(a, cut(w))
    key = w.ctypes.data, w.shape, w.strides  # `w.T` is a new object every time
    if key not in kept.panels:
        kept.panels[key] = cut(w), w  # while w is kept, no other array gets its address
    return multiply(a, kept.panels[key][0])


def cut(b: Array) -> Array:
    """(K, N) as (N / 64, K, 64). The copy starts at a multiple of 64 bytes, because the
    processor then reads each vector in one piece, which is up to twice as fast."""
    source = as_panels(b)
    room = np.empty(source.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    panels = room[start : start + source.size].reshape(source.shape)
    panels[...] = source
    return panels


def as_panels(matrix: Array) -> Array:
    return matrix.reshape(len(matrix), -1, PANEL).swapaxes(0, 1)


def multiply(a: Array, panels: Array) -> Array:
    count, depth, _ = panels.shape
    result = np.empty((len(a), count * PANEL), np.float32)
    tiles = as_panels(result)  # a view, so that each tile is written into its place
    rows = SMALL // (depth * PANEL) // 6 * 6  # OpenBLAS takes six rows at a time
    whole = len(a) - len(a) % rows
    if whole:
        groups = a[:whole].reshape(-1, rows, depth)
        places = tiles[:, :whole].reshape(count, -1, rows, PANEL)
        np.matmul(groups, panels[:, None], out=places)
    if whole < len(a):
        np.matmul(a[whole:], panels, out=tiles[:, whole:])
    return result
