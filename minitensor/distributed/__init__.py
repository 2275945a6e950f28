"""Data-parallel training over MPI: `mpiexec -n 2 python train.py`.

Under plain `python` the same script runs as the only rank, and needs no MPI.
"""

import os
from typing import TYPE_CHECKING

from minitensor.core.deferred import defer

if TYPE_CHECKING:
    from minitensor.distributed.collectives import all_reduce, barrier, broadcast
    from minitensor.distributed.parallel import DistributedDataParallel
    from minitensor.distributed.sampler import DistributedSampler
    from minitensor.distributed.startup import init, rank, world_size

__all__ = [
    "DistributedDataParallel",
    "DistributedSampler",
    "all_reduce",
    "barrier",
    "broadcast",
    "init",
    "rank",
    "world_size",
]

defer(globals(), "collectives", "parallel", "sampler", "startup")

if os.environ.get("MPI_LOCALNRANKS") and os.environ.get("PMI_SIZE", "1") != "1":
    import atexit

    from minitensor.distributed.early_failure import die_if_failed

    atexit.register(die_if_failed)
