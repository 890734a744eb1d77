"""The one line that makes a script fast: twins, rare collections and kept memory."""

import ctypes
import gc
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ..mode import mode

lock = threading.Lock()
thresholds: list[tuple[int, ...]] = []  # the collector's, from before each open block


@contextmanager
def enabled(on: bool = True) -> Iterator[None]:
    """In this block, and in this thread, layers run their twins.

    The cycle collector also runs rarely, and the process keeps the memory that it
    frees. That lasts beyond the block, so the library never calls this function
    itself: it uses `mode.set(fused=True)`.
    """
    if on:
        keep_freed_memory()
    with mode.set(fused=on), rare_collections() if on else nullcontext():
        yield


@contextmanager
def rare_collections() -> Iterator[None]:
    """A graph has no cycles, yet its many objects keep waking the cycle collector.

    All threads share the collector. So whichever block ends last puts back what the
    first one found.
    """
    with lock:
        thresholds.append(gc.get_threshold())
        gc.set_threshold(200_000)
    try:
        yield
    finally:
        with lock:
            gc.set_threshold(*thresholds.pop())


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's memory to the system, which is slow.

    This cannot be undone, so only a command or the user's own script asks for it.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 1 << 30)
        mallopt(top_pad, 64 << 20)
