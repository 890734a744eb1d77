"""Using the machine's cores and memory well."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tinyattn import DeviceError
from tinyattn.debug import cuda
from tinyattn.fused import tiles
from tinyattn.fused.process import rare_collections
from tinyattn.mode import mode
from tinyattn.nn import Module
from tinyattn.nn.cells import Cell

CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    """How many this process can use, and its user wants it to."""
    return int(min(len(allowed_cores()), quota(), thread_limit()))


def thread_limit() -> float:
    """BLAS knows what OPENBLAS_NUM_THREADS, its like, or threadpoolctl have asked for.

    Apple's BLAS does not tell, so its variable is read here.
    """
    limits = [library["num_threads"] for library in blas().info()]
    if (apples := os.environ.get("VECLIB_MAXIMUM_THREADS", "")).isdecimal():
        limits.append(int(apples))
    return min(filter(None, limits), default=math.inf)


def allowed_cores() -> set[int]:
    affinity = getattr(os, "sched_getaffinity", None)  # only Linux has it
    return set(affinity(0) if affinity else range(os.cpu_count() or 1))


def quota() -> float:
    """A container may get the time of only so many cores."""
    for files in [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]:
        with contextlib.suppress(OSError, ValueError):  # no file, or "max": no quota
            words = " ".join((CGROUP / f).read_text("ascii") for f in files).split()
            allowed, period = map(int, words)
            if allowed > 0:
                return math.ceil(allowed / period)
    return math.inf


def free_memory() -> float:
    """In bytes. A container may be allowed less than the machine has."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):
        return min(free, int((CGROUP / "memory.max").read_text("ascii")))
    return free


def default_workers(model: Module, batch_tokens: int, available: int) -> int:
    """One for each core, unless the shards would be too small to save time.

    Every worker runs all of the model's Python, and only one can do so at a time. A
    recurrent model runs it for each word, so it needs larger shards. A large model's
    time goes into matrix products, so small shards will do.
    """
    recurrent = any(isinstance(module, Cell) for module in model.modules())
    shard = 64 if is_large(model) else 1000 if recurrent else 500
    return max(1, min(available, batch_tokens // shard))


def is_large(model: Module) -> bool:
    return sum(p.size for p in model.parameters()) > 30_000_000


@contextlib.contextmanager
def tuned(blas_threads: int = 1) -> Iterator[None]:
    """A block of heavy work, in which BLAS usually has one thread for each worker.

    BLAS's own threads gain little on matrices this small, and they wait by spinning:
    beside any other busy program, they make training ten times slower.
    """
    with blas().limit(limits=blas_threads), rare_collections():
        yield


@contextlib.contextmanager
def in_worker(twins: bool, small: bool = True) -> Iterator[None]:
    """Modes belong to a thread, so each worker sets its own."""
    with mode.set(fused=twins), tiles.enabled(small and likes_tiles()):
        yield


@functools.cache  # looking for the library takes as long as translating a few words
def blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@functools.cache
def likes_tiles() -> bool:
    """Whether BLAS has the method for small products that fused/tiles.py needs."""
    found = {library.get("architecture") for library in blas().info()}
    return not found.isdisjoint({"SkylakeX", "Cooperlake", "SapphireRapids"})


@contextlib.contextmanager
def explaining_memory() -> Iterator[None]:
    """In this block, a GPU out of memory raises a DeviceError that names the fix."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not cuda.is_out_of_memory(error):
            raise
        raise DeviceError(
            "The GPU is out of memory. Lower --batch-tokens, --beam or the model's "
            "size, or see in nvidia-smi what else is using it."
        ) from error
