# Made from the source by tools/make_stubs.py.
"""Ending a job of which a rank fails before it has joined. MPICH's launcher alone needs this.

It ends a job if a rank dies of a signal, but not if one exits before starting MPI. The others then
wait for ever. This file is also run as a program, so it imports only the standard library.
"""

import contextlib
from collections.abc import Iterator

PARENT: str = ...

def die_if_failed() -> None:
    """At exit after an uncaught exception, die in the way that the launcher notices."""

@contextlib.contextmanager
def watching_ranks() -> Iterator[None]:
    """A block, for starting MPI, in which this rank dies if another on its host has exited.

    That takes a second process, since no Python thread runs while MPI starts.
    """

def _find_proxy() -> int | None: ...
def _living(process: int) -> tuple[str, int] | None:
    """A process's name and parent. None if it has ended, or if this is not Linux."""

def _watch(rank: int, proxy: int, expected: int) -> None: ...
