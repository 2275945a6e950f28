# Made from the source by tools/make_stubs.py.
"""Joining the job that a launcher started, and ending all of it when one rank fails."""

from typing import Any
from minitensor.distributed.world import World

def init() -> None:
    """Join the job, if a launcher such as `mpiexec` started this process. Call it first of all.

    From then on an uncaught exception ends every rank, and the ranks on a host share out its cores.
    The rest of this namespace calls it if need be, and a second call does nothing.
    """

def rank() -> int:
    """This process's number in the job, from 0."""

def world_size() -> int:
    """The number of ranks in the job: 1 under plain `python`."""

def current() -> World:
    """The job, which is joined on first use."""

def _join() -> World: ...
def _alone() -> World: ...
def _import_mpi() -> Any: ...
def _abort(world: World, mpi: Any, show: Any, *exception: object) -> None:
    """Show an uncaught exception and end the job, whose other ranks would wait for ever."""
