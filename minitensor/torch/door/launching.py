"""Telling a program that `mpiexec` started what `torchrun` would."""

import os

# Each of torchrun's variables, and what MPICH and Open MPI call it.
_VARIABLES = {
    "RANK": ("PMI_RANK", "OMPI_COMM_WORLD_RANK"),
    "WORLD_SIZE": ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE"),
    "LOCAL_RANK": ("MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK"),
    "LOCAL_WORLD_SIZE": ("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"),
}


def describe_rank() -> None:
    """Set `RANK` and its kin, if this process is one of MPI's."""
    for name, sources in _VARIABLES.items():
        for source in sources:
            if source in os.environ:
                os.environ[name] = os.environ[source]
