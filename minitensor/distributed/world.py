"""The ranks of a job, and every exchange between them.

MPI hangs, or mixes up data, when ranks make different calls. So each operation is a `meeting`,
which starts by comparing what they are about to do. A rank that is exiting takes part too.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np

from minitensor.core.spec import Array

_T = TypeVar("_T")

_PIECE = 1 << 28  # elements in one call; before MPI 4, a count is a 32-bit integer
_SPIN, _LONGEST_NAP = 1e-3, 1e-3  # seconds


class World:
    """This process's place in the job. Without `mpi`, the module, it can reach no other rank."""

    rank: int
    size: int
    _mpi: Any
    _comm: Any
    _pid: int

    meetings: ClassVar[int] = 0  # how many this process has been to

    def __init__(self, rank: int, size: int, mpi: Any = None) -> None:
        self.rank, self.size, self._mpi, self._pid = rank, size, mpi, os.getpid()
        self._comm = mpi and mpi.COMM_WORLD.Dup()  # apart from the user's own MPI calls
        self._busy = threading.RLock()

    @property
    def connected(self) -> bool:
        """Whether this is the rank itself, and not its child, and MPI is still running."""
        return self._mpi is not None and self._pid == os.getpid() and not self._mpi.Is_finalized()

    @contextlib.contextmanager
    def meeting(self, action: str) -> Iterator[None]:
        """A block for exchanges, which all ranks enter for the same action, one at a time."""
        if not self.connected:
            raise RuntimeError(
                f"{action}: this process cannot reach the other ranks, since it is only a child "
                f"of rank {self.rank} or MPI has been finalized"
            )
        if not self._busy.acquire(blocking=False):
            raise RuntimeError(
                f"{action}: another thread of rank {self.rank} is in a collective, and their data "
                "would be mixed up; make all collective calls from one thread"
            )
        try:
            # Two threads that never overlap may still come in another order on another rank.
            if (thread := threading.current_thread()) is not threading.main_thread():
                action += f" in the thread {thread.name!r}"
            self._agree(action)
            World.meetings += 1
            yield
        finally:
            self._busy.release()

    def _agree(self, action: str) -> None:
        """Wait for all ranks. Unless all name the same action, raise on each of them."""
        if not self._unanimous(action):
            actions = self.gather(action)
            listed = "; ".join(f"rank {actions.index(x)} is at {x}" for x in dict.fromkeys(actions))
            raise RuntimeError(
                f"the ranks are out of step: {listed}. All must make the same collective calls in "
                "the same order, from threads of the same name, and train on the same number of "
                "batches"
            )

    def leave(self) -> None:
        """Stay until all ranks are exiting, and meanwhile tell any that calls a collective."""
        if self.connected:
            with self._busy:
                while not self._unanimous("its exit"):
                    self.gather("its exit")

    def _unanimous(self, action: str) -> bool:
        code = zlib.crc32(action.encode())
        extremes = np.array([code, -code], np.int64)
        request = self._comm.Iallreduce(self._mpi.IN_PLACE, extremes, self._mpi.MAX)
        # MPI's own wait would spin, taking a core from the rank that it is waiting for.
        start = time.perf_counter()
        while not request.Test():
            if (waited := time.perf_counter() - start) > _SPIN:
                time.sleep(min(waited / 64, _LONGEST_NAP))
        return bool(extremes[0] == -extremes[1])

    # The rest may be called only in a `meeting`.

    def gather(self, value: _T) -> list[_T]:
        """Each rank's value, in order of rank."""
        values: list[_T] = self._comm.allgather(value)
        return values

    def reduce(self, flat: Array, op: str) -> None:
        """Combine a vector over the ranks, in place. MPI gives each of them the same bits."""
        for start in range(0, len(flat), _PIECE):
            piece = flat[start : start + _PIECE]
            self._comm.Allreduce(self._mpi.IN_PLACE, piece, getattr(self._mpi, op.upper()))

    def broadcast(self, flat: Array, source: int) -> None:
        """Overwrite a vector with that of the rank `source`."""
        for start in range(0, len(flat), _PIECE):
            self._comm.Bcast(flat[start : start + _PIECE], source)
