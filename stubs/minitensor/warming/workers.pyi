# Made from the source by tools/make_stubs.py.
"""Running programs in several processes, since Numba compiles one function at a time in each.

A worker reads a task from each line of its input, and answers it with a line. So it ends when the
process that started it does, however that happens.
"""

import subprocess
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

class Task(NamedTuple):
    program: str
    dtype: Any

class Failure(Exception):
    """A worker could not do its task."""

def in_parallel(tasks: Sequence[Task], jobs: int) -> Generator[tuple[Task, int], None, None]:
    """Each task as it ends, with how many kernels it compiled. Closing this ends the workers."""

def _start() -> subprocess.Popen[str]: ...
def _end(workers: Sequence[subprocess.Popen[str]], threads: ThreadPoolExecutor) -> None: ...
def _ask(worker: subprocess.Popen[str], task: Task) -> int: ...
def serve() -> None:
    """A worker's life."""
