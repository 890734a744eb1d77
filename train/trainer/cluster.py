"""Training on several machines: `mpiexec -n 2 tinyattn train ...`.

Every rank holds the same weights and takes its own shards of the same batch. They add
their gradients up, and all make the same update. Only rank 0 writes.
"""

import os
import time
from typing import Any, TypeVar

import numpy as np

from tinyattn import backend

from ..errors import InputError

T = TypeVar("T")

# How the launchers of Open MPI, and of MPICH, Intel and Microsoft, tell the job's size.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")


def launched_ranks() -> int:
    return max(int(os.environ.get(name, 1)) for name in SIZE_VARIABLES)


class Cluster:
    """This process among the others; without `mpiexec`, a cluster of one."""

    def __init__(self) -> None:
        self.world: Any = None
        self.rank, self.size, self.on_this_machine = 0, 1, 1
        if launched_ranks() == 1:
            return
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError):
            raise InputError('mpiexec needs mpi4py: pip install ".[mpi]".') from None
        self.world = MPI.COMM_WORLD
        self.rank, self.size = self.world.rank, self.world.size
        if self.size != launched_ranks():
            raise InputError("mpi4py uses another MPI than this mpiexec. Use its own.")
        self.on_this_machine = self.world.Split_type(MPI.COMM_TYPE_SHARED).size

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


def abort(status: int) -> None:
    """End the whole job, or the other ranks would wait for this one for ever."""
    if launched_ranks() > 1:
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError):
            return
        time.sleep(0.5)  # or mpiexec may die before it has passed the error on
        MPI.COMM_WORLD.Abort(status)
