# Made from the source by tools/make_stubs.py.
"""Sharing out a host's cores among the ranks on it."""

from collections.abc import Sequence
from typing import Any
from minitensor.distributed.world import World

def share_cores(world: World, mpi: Any) -> None:
    """Set every rank's number of threads."""

def fair_share(own: set[int], on_host: Sequence[set[int]], limit: int) -> int:
    """A rank's threads, from the cores that it and each rank on its host may run on.

    A `limit` below its number of cores is a container's quota, which all the ranks there share.
    """

def unbound_share(ranks_on_host: int) -> int:
    """A rank's threads if Open MPI, which binds ranks unasked, had not. Otherwise 0."""

def warn_of_binding(count: int, possible: int) -> None:
    """Say so if a rank could have more threads, unless the user has chosen their number."""
