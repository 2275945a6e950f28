"""Ending a job of which a rank fails before it has joined. MPICH's launcher alone needs this.

It ends a job if a rank dies of a signal, but not if one exits before starting MPI. The others then
wait for ever. This file is also run as a program, so it imports only the standard library.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

# A rank's children, such as a loader's workers, inherit the launcher's variables. This one tells
# them that they are not ranks.
PARENT: str = "_MINITENSOR_PARENT_RANK"
_PROXY = "hydra_pmi_proxy"  # the launcher's process on each host, which starts the ranks there


def die_if_failed() -> None:
    """At exit after an uncaught exception, die in the way that the launcher notices."""
    if hasattr(sys, "last_value") and PARENT not in os.environ:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
            time.sleep(0.2)  # an aborting launcher drops the output that it has yet to pass on
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)


@contextlib.contextmanager
def watching_ranks() -> Iterator[None]:
    """A block, for starting MPI, in which this rank dies if another on its host has exited.

    That takes a second process, since no Python thread runs while MPI starts.
    """
    ranks = os.environ.get("MPI_LOCALNRANKS", "")
    proxy = _find_proxy() if ranks.isdecimal() and int(ranks) > 1 else None
    if proxy is None:
        yield
        return
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid()), str(proxy), ranks]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _find_proxy() -> int | None:
    process = os.getppid()
    while found := _living(process):
        if found[0] == _PROXY:
            return process
        process = found[1]
    return None


def _living(process: int) -> tuple[str, int] | None:
    """A process's name and parent. None if it has ended, or if this is not Linux."""
    try:
        with open(f"/proc/{process}/stat", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
        state, parent = rest.split()[:2]
    except (OSError, ValueError):
        return None
    return None if state == "Z" else (name, int(parent))


def _watch(rank: int, proxy: int, expected: int) -> None:
    misses = 0  # several are allowed, since the launcher may still be starting ranks
    while misses < 3:
        time.sleep(1)
        found = [_living(int(name)) for name in os.listdir("/proc") if name.isdecimal()]
        present = sum(x is not None and x[1] == proxy for x in found)
        misses = misses + 1 if present < expected else 0
        if os.getppid() != rank:
            return
    print("distributed.init: another rank exited before it joined the job", file=sys.stderr)
    time.sleep(0.2)
    os.kill(rank, signal.SIGKILL)


if __name__ == "__main__":
    _watch(*map(int, sys.argv[1:]))
