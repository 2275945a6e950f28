"""Joining the job that a launcher started, and ending all of it when one rank fails."""

from __future__ import annotations

import atexit
import contextlib
import functools
import io
import os
import sys
import time
from typing import Any

from minitensor.core import threads
from minitensor.core.loading import lock
from minitensor.distributed.cores import share_cores, unbound_share, warn_of_binding
from minitensor.distributed.early_failure import PARENT, watching_ranks
from minitensor.distributed.world import World
from minitensor.ops import random

# Launchers' variables: those that hold the number of ranks, and those that only show one is there.
_SIZES = "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"
_SIGNS = "PMIX_RANK", "PMI_RANK", "PMI_ID"


def init() -> None:
    """Join the job, if a launcher such as `mpiexec` started this process. Call it first of all.

    From then on an uncaught exception ends every rank, and the ranks on a host share out its cores.
    The rest of this namespace calls it if need be, and a second call does nothing.
    """
    current()


def rank() -> int:
    """This process's number in the job, from 0."""
    return current().rank


def world_size() -> int:
    """The number of ranks in the job: 1 under plain `python`."""
    return current().size


def current() -> World:
    """The job, which is joined on first use."""
    with lock:
        return _join()


@functools.cache
def _join() -> World:
    if parent := os.environ.get(PARENT):
        own, size = map(int, parent.split("/"))
        return World(own, size)
    stated = next((int(os.environ[x]) for x in _SIZES if os.environ.get(x, "").isdecimal()), None)
    launched = any(x in os.environ for x in _SIGNS) if stated is None else stated > 1
    if not launched and "mpi4py.MPI" not in sys.modules:
        return _alone()
    mpi = _import_mpi()
    own, size = mpi.COMM_WORLD.Get_rank(), mpi.COMM_WORLD.Get_size()
    if size == 1:
        if stated is not None and stated > 1:
            raise RuntimeError(
                f"distributed.init: {stated} processes were launched, but MPI sees this one alone; "
                "use the mpiexec that belongs to the MPI library that mpi4py loads"
            )
        return _alone()
    world = World(own, size, mpi)
    os.environ[PARENT] = f"{own}/{size}"
    sys.excepthook = functools.partial(_abort, world, mpi, sys.excepthook)
    atexit.register(world.leave)
    random.rank = own
    share_cores(world, mpi)
    return world


def _alone() -> World:
    if possible := unbound_share(1):
        warn_of_binding(threads.default_count(), possible)
    return World(0, 1)


def _import_mpi() -> Any:
    try:
        with watching_ranks():
            from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # the latter if it finds no MPI library
        raise ImportError(
            "distributed.init: this process is one of several, which need mpi4py and an MPI "
            "library to work together; install minitensor's `mpi` extra, which is the same as "
            "`pip install mpi4py mpich`"
        ) from error
    if not MPI.Is_initialized():
        raise RuntimeError("distributed.init: mpi4py was told not to start MPI; call MPI.Init()")
    return MPI


def _abort(world: World, mpi: Any, show: Any, *exception: object) -> None:
    """Show an uncaught exception and end the job, whose other ranks would wait for ever."""
    if not world.connected:
        show(*exception)
        return
    try:
        with contextlib.redirect_stderr(io.StringIO()) as text:
            show(*exception)
        # In one piece, so that two ranks' tracebacks do not mingle.
        sys.stderr.write(f"Rank {world.rank} of {world.size} failed:\n{text.getvalue()}")
        sys.stderr.flush()
        sys.stdout.flush()
        time.sleep(0.2)  # an aborting launcher drops the output that it has yet to pass on
    finally:
        mpi.COMM_WORLD.Abort(1)
