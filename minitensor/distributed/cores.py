"""Sharing out a host's cores among the ranks on it."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from minitensor.core import threads
from minitensor.core.watching import users_frame
from minitensor.distributed.world import World


def share_cores(world: World, mpi: Any) -> None:
    """Set every rank's number of threads."""
    affinity = getattr(os, "sched_getaffinity", lambda _: set(range(os.cpu_count() or 1)))
    cores, host = affinity(0), mpi.COMM_WORLD.Split_type(mpi.COMM_TYPE_SHARED)
    on_host = host.allgather(cores)
    host.Free()
    shares = world.gather(
        (fair_share(cores, on_host, threads.default_count()), unbound_share(len(on_host)))
    )
    # One count for all, since it decides the order of sums, and so an optimizer's last bits.
    count, possible = map(min, zip(*shares, strict=True))
    if not os.environ.get("OMP_NUM_THREADS"):
        threads.set_num_threads(min(count, threads.get_num_threads()))
    if world.rank == 0:
        warn_of_binding(count, possible)


def fair_share(own: set[int], on_host: Sequence[set[int]], limit: int) -> int:
    """A rank's threads, from the cores that it and each rank on its host may run on.

    A `limit` below its number of cores is a container's quota, which all the ranks there share.
    """
    users = Counter(core for cores in on_host for core in cores)
    share = len(own) // max(users[core] for core in own)
    return max(1, min(share, limit // len(on_host)) if limit < len(own) else share)


def unbound_share(ranks_on_host: int) -> int:
    """A rank's threads if Open MPI, which binds ranks unasked, had not. Otherwise 0."""
    if "OMPI_COMM_WORLD_SIZE" not in os.environ or not hasattr(os, "sched_setaffinity"):
        return 0
    bound = os.sched_getaffinity(0)
    try:  # the system cuts this down to what the job's allocation allows
        os.sched_setaffinity(0, range(os.cpu_count() or 1))
    except OSError:
        return 0
    try:
        return threads.default_count() // ranks_on_host
    finally:
        os.sched_setaffinity(0, bound)


def warn_of_binding(count: int, possible: int) -> None:
    """Say so if a rank could have more threads, unless the user has chosen their number."""
    if count < possible and not os.environ.get("OMP_NUM_THREADS"):
        warnings.warn(
            f"distributed.init: Open MPI has bound each rank to so few cores that it gets {count} "
            f"of a possible {possible} threads; launch with `mpiexec --bind-to none`, or set "
            "OMP_NUM_THREADS if this is meant",
            RuntimeWarning,
            users_frame()[1],
        )
