"""Using the machine's cores and memory well."""

import contextlib
import ctypes
import math
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

SHARD_TOKENS = 500  # in a smaller shard, Python takes longer than the arithmetic
CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    """The cores that this process may use, given its affinity and container quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    count = len(affinity(0)) if affinity else os.cpu_count() or 1
    for files in [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]:
        with contextlib.suppress(OSError, ValueError):  # no file, or "max": no quota
            words = " ".join((CGROUP / f).read_text("ascii") for f in files).split()
            quota, period = map(int, words)
            if quota > 0:
                count = min(count, math.ceil(quota / period))
    return count


def default_workers(batch_tokens: int, available: int) -> int:
    return max(1, min(available, batch_tokens // SHARD_TOKENS))


class Workers:
    """Threads that each take whole pieces of work.

    NumPy lets go of the GIL while it computes, but spreads only its matrix products
    over the cores. With a shard of the batch each, the threads keep every core busy.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self.pool = ThreadPoolExecutor(count)

    def map(self, f: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """[f(item) for item in items], in that order whichever thread ends first."""
        if self.count == 1:
            return [f(item) for item in items]
        futures = [self.pool.submit(f, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:  # after an error or Ctrl-C, leave nothing running
            wait([future for future in futures if not future.cancel()])


@contextlib.contextmanager
def working(count: int) -> Iterator[Workers]:
    """`count` workers, with BLAS held to one thread in each.

    BLAS's own threads gain little on matrices this small, and they wait by spinning:
    beside any other busy program, they make training ten times slower.
    """
    from threadpoolctl import threadpool_limits

    keep_freed_memory()
    workers = Workers(count)
    with workers.pool, threadpool_limits(1):
        yield workers


def keep_freed_memory() -> None:
    """Left alone, glibc hands each step's arrays back and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 1 << 30)
        mallopt(top_pad, 64 << 20)
