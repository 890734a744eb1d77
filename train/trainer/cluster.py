"""Training on several machines: `mpiexec -n 2 tinyattn train ...`.

Every rank holds the same weights and takes its own shards of the same batch. They add
their gradients up, and all make the same update. Only rank 0 writes.
"""

import io
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stderr, suppress
from typing import Any, TypeVar, cast

import numpy as np

from tinyattn import backend

from ..console import say
from ..errors import InputError
from . import machine

T = TypeVar("T")

# How the launchers of Open MPI, and of MPICH, Intel and Microsoft, tell the job's size.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")


def launched_ranks() -> int:
    """At least so many. Slurm's `srun --mpi=pmix` tells the size under its own name."""
    sizes = [int(os.environ.get(name, 1)) for name in SIZE_VARIABLES]
    if rank := os.environ.get("PMIX_RANK"):
        sizes += [int(rank) + 1, int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))]
    return max(sizes)


class Cluster:
    """This process among the others; without `mpiexec`, a cluster of one."""

    def __init__(self) -> None:
        self.world: Any = None
        self.rank, self.size = 0, 1
        self.neighbours = [machine.allowed_cores()]  # of each rank on this machine
        if launched_ranks() == 1:
            return
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError):
            raise InputError(
                'An MPI job needs mpi4py: pip install -e ".[mpi]".'
            ) from None
        self.world = MPI.COMM_WORLD
        self.rank, self.size = self.world.rank, self.world.size
        if self.size < launched_ranks():
            raise InputError(
                "mpi4py uses another MPI than this job's. Use its mpiexec."
            )
        here = self.world.Split_type(MPI.COMM_TYPE_SHARED)
        self.neighbours = here.allgather(machine.allowed_cores())

    def cores(self) -> int:
        """This rank's share. A launcher may have given each rank cores of its own."""
        mine, used = machine.allowed_cores(), set().union(*self.neighbours)
        unused = (os.cpu_count() or 1) - len(used)
        if self.size > 1 and self.rank == 0 and len(mine) == 1 and unused > 0:
            say("Each rank is bound to one core. To use all: mpiexec --bind-to none")
        sharing = sum(bool(mine & theirs) for theirs in self.neighbours)
        quota = min(machine.quota(), len(used)) // len(self.neighbours)
        return max(1, int(min(len(mine) // sharing, quota, machine.thread_limit())))

    def sum(self, arrays: list[backend.Array]) -> list[backend.Array]:
        """Each array's sum over all ranks, sent as one message through the host."""
        if self.size == 1:
            return arrays
        xp = backend.module_of(arrays[0])
        mine = backend.move(xp.concatenate([a.reshape(-1) for a in arrays]), "cpu")
        total = np.empty_like(mine)
        self.world.Allreduce(mine, total)
        ends = np.cumsum([a.size for a in arrays]).tolist()
        parts = zip(xp.split(xp.asarray(total), ends[:-1]), arrays, strict=True)
        return [part.reshape(a.shape).astype(a.dtype, copy=False) for part, a in parts]

    def from_first(self, value: T) -> T:
        """Rank 0's value, for what only it knows: the clock, and the run's folder."""
        return self.world.bcast(value) if self.size > 1 else value

    def on_first(self, f: Callable[[], T]) -> T:
        """Only rank 0 calls f, and every rank gets the result."""
        return self.from_first(f() if self.rank == 0 else cast(T, None))

    def first_speaks(self) -> AbstractContextManager[Any]:
        """For a block in which every rank would say the same."""
        return redirect_stderr(io.StringIO()) if self.rank else nullcontext()


def abort(status: int) -> None:
    """End the whole job, or the other ranks would wait for this one for ever."""
    with suppress(ImportError, RuntimeError):
        if launched_ranks() > 1:
            from mpi4py import MPI

            time.sleep(0.5)  # or mpiexec may die before it has passed the error on
            MPI.COMM_WORLD.Abort(status)
