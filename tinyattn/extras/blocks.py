"""Working on a large array one block at a time, so that it stays in the cache."""

from collections.abc import Iterator, Sequence

from ..backend import Array, device_of

BLOCK = 65_536  # numbers at a time: a few such arrays fit in the cache together


def block_size(array: Array, for_cpu: int) -> int:
    """How many numbers to work on at a time, when the work can be cut into blocks.

    A CPU likes blocks that fit its cache. A GPU pays for each launch, so its blocks are
    limited only to spare its memory.
    """
    return for_cpu if device_of(array) == "cpu" else 2**27


def blocks(*arrays: Array) -> Iterator[Sequence[Array]]:
    """Arrays of one shape, cut alike into pieces that stay in the cache.

    Many passes over each piece in turn are faster than many passes over the whole.
    """
    first = arrays[0]
    if first.size <= (block := block_size(first, BLOCK)):
        yield arrays
        return
    rows = max(1, block * len(first) // first.size)
    for start in range(0, len(first), rows):
        yield [x[start : start + rows] for x in arrays]
