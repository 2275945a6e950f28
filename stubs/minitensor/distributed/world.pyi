# Made from the source by tools/make_stubs.py.
"""The ranks of a job, and every exchange between them.

MPI hangs, or mixes up data, when ranks make different calls. So each operation is a `meeting`,
which starts by comparing what they are about to do. A rank that is exiting takes part too.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar
from minitensor.core.spec import Array

_T = TypeVar("_T")

class World:
    """This process's place in the job. Without `mpi`, the module, it can reach no other rank."""

    rank: int
    size: int
    _mpi: Any
    _comm: Any
    _pid: int
    meetings: ClassVar[int] = ...

    def __init__(self, rank: int, size: int, mpi: Any = None) -> None: ...
    @property
    def connected(self) -> bool:
        """Whether this is the rank itself, and not its child, and MPI is still running."""

    @contextlib.contextmanager
    def meeting(self, action: str) -> Iterator[None]:
        """A block for exchanges, which all ranks enter for the same action, one at a time."""

    def _agree(self, action: str) -> None:
        """Wait for all ranks. Unless all name the same action, raise on each of them."""

    def leave(self) -> None:
        """Stay until all ranks are exiting, and meanwhile tell any that calls a collective."""

    def _unanimous(self, action: str) -> bool: ...
    def gather(self, value: _T) -> list[_T]:
        """Each rank's value, in order of rank."""

    def reduce(self, flat: Array, op: str) -> None:
        """Combine a vector over the ranks, in place. MPI gives each of them the same bits."""

    def broadcast(self, flat: Array, source: int) -> None:
        """Overwrite a vector with that of the rank `source`."""
