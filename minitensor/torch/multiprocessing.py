"""`torch.multiprocessing`: Python's own, and `spawn`. Tensors travel as copies."""

from __future__ import annotations

import multiprocessing
import multiprocessing.connection
import multiprocessing.spawn
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from typing import Any

from minitensor import distributed
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import accepted, public_names

_RANK = "from minitensor.torch.multiprocessing import _run_rank; _run_rank()"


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
    if not join:
        raise NotImplementedError(f"{lacks('spawn(join=False)')}; start a Process for each")
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    launcher = shutil.which("mpiexec", path=folders)
    if launcher and nprocs > 1 and (job := _pickled((fn, args))):
        status = _as_ranks(launcher, nprocs, job)
    else:
        status = _as_processes(multiprocessing.get_context(start_method), nprocs, fn, args)
    if status:
        raise ProcessRaisedException(f"spawn: a process ended with status {status}")


def _pickled(job: object) -> bytes | None:
    try:
        return pickle.dumps(job)
    except RuntimeError:  # what a queue or a lock raises
        return None


def _as_ranks(launcher: str, count: int, job: bytes) -> int:
    preparation = multiprocessing.spawn.get_preparation_data("rank")
    preparation["authkey"] = bytes(preparation["authkey"])
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "job"), "wb") as file:
            pickle.dump((preparation, job), file)
        program = [sys.executable, "-m", "minitensor.torch", "-c", _RANK, file.name]
        return subprocess.call([launcher, "-n", str(count), *program])


def _run_rank() -> None:
    with open(sys.argv[1], "rb") as file:
        preparation, job = pickle.load(file)
    multiprocessing.spawn.prepare(preparation)
    fn, args = pickle.loads(job)
    fn(distributed.rank(), *args)


def _as_processes(context: Any, count: int, fn: Any, args: tuple[Any, ...]) -> int:
    processes = [context.Process(target=fn, args=(index, *args)) for index in range(count)]
    for process in processes:
        process.start()
    try:
        while running := [process.sentinel for process in processes if process.exitcode is None]:
            if any(process.exitcode for process in processes):
                break
            multiprocessing.connection.wait(running)
        return next((process.exitcode for process in processes if process.exitcode), 0)
    finally:
        for process in processes:
            process.terminate()
            process.join()


_names = public_names(multiprocessing) | {
    "ProcessRaisedException": ProcessRaisedException,
    "set_sharing_strategy": accepted,
    "spawn": spawn,
}
globals().update(_names)
__all__ = list(_names)
