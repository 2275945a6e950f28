# Made from the source by tools/make_stubs.py.
"""Telling a program that `mpiexec` started what `torchrun` would."""

def describe_rank() -> None:
    """Set `RANK` and its kin, if this process is one of MPI's."""
