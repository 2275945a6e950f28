# Made from the source by tools/make_stubs.py.
"""`torch.multiprocessing`: Python's own, and `spawn`. Tensors travel as copies."""

from collections.abc import Callable
from typing import Any

class ProcessRaisedException(Exception):
    """A process that `spawn` started has failed."""

def spawn(
    fn: Callable[..., object],
    args: tuple[Any, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> None:
    """Run `fn(i, *args)` in each of several processes, and wait for them.

    They are MPI ranks, ready for `init_process_group`, if there is an `mpiexec` and the arguments
    hold none of multiprocessing's queues or locks, which only its own processes can inherit.
    """

def _pickled(job: object) -> bytes | None: ...
def _as_ranks(launcher: str, count: int, job: bytes) -> int: ...
def _run_rank() -> None: ...
def _as_processes(context: Any, count: int, fn: Any, args: tuple[Any, ...]) -> int: ...

__all__ = list(_names)
