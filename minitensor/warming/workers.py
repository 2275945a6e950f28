"""Running programs in several processes, since Numba compiles one function at a time in each.

A worker reads a task from each line of its input, and answers it with a line. So it ends when the
process that started it does, however that happens.
"""

from __future__ import annotations

import contextlib
import queue
import subprocess
import sys
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

import minitensor as mt
from minitensor.machinery import cache, compiling
from minitensor.warming.programs import PROGRAMS

_ANSWER = "kernels compiled: "


class Task(NamedTuple):
    program: str
    dtype: Any  # its name


class Failure(Exception):
    """A worker could not do its task."""


def in_parallel(tasks: Sequence[Task], jobs: int) -> Generator[tuple[Task, int], None, None]:
    """Each task as it ends, with how many kernels it compiled. Closing this ends the workers."""
    idle: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()

    def run(task: Task) -> tuple[Task, int]:
        worker = idle.get()
        try:
            return task, _ask(worker, task)
        finally:
            idle.put(worker)

    count = min(jobs, len(tasks))
    threads, workers = ThreadPoolExecutor(count), []
    try:
        for _ in range(count):
            workers.append(_start())
            idle.put(workers[-1])
        for future in as_completed([threads.submit(run, task) for task in tasks]):
            yield future.result()
    finally:
        _end(workers, threads)


def _start() -> subprocess.Popen[str]:
    # It must find the same minitensor as this process did.
    code = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as x; x.serve()"
    return subprocess.Popen(
        [sys.executable, "-c", code, *sys.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace",
    )  # fmt: skip


def _end(workers: Sequence[subprocess.Popen[str]], threads: ThreadPoolExecutor) -> None:
    for worker in workers:
        worker.kill()  # which cannot tear an entry of the cache
    threads.shutdown(cancel_futures=True)
    for worker in workers:
        with contextlib.suppress(OSError):
            worker.communicate()


def _ask(worker: subprocess.Popen[str], task: Task) -> int:
    assert worker.stdin and worker.stdout  # noqa: PT018
    with contextlib.suppress(OSError):  # if it has ended, its last words say why
        print(*task, file=worker.stdin, flush=True)
    said = ""
    for line in worker.stdout:
        if line.startswith(_ANSWER):
            return int(line.removeprefix(_ANSWER))
        said += line
    reason = said.strip() or f"its process ended with status {worker.wait()}; try fewer --jobs"
    raise Failure(f"{task.program} in {task.dtype} failed: {reason}")


def serve() -> None:
    """A worker's life."""
    mt.set_num_threads(1)
    for line in sys.stdin:
        task, start = Task(*line.split()), time.perf_counter()
        mt.set_default_dtype(task.dtype)
        PROGRAMS[task.program]()
        if cache.failure is not None:
            sys.exit(f"a kernel could not be stored: {cache.failure}")
        print(f"{_ANSWER}{len(compiling.since(start))}", flush=True)
