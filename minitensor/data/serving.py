"""What a worker does: answer each request of the loader's process with a batch or an error."""

from __future__ import annotations

import contextlib
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from typing import NamedTuple

import minitensor as mt
from minitensor.data import seeding, sharing
from minitensor.data.fetching import Fetcher


class Job(NamedTuple):
    """What every worker of a loader is given. `stream` has the tasks of an IterableDataset."""

    fetcher: Fetcher
    stream: Iterable[object] | None
    init: Callable[[int], object] | None
    workers: int


class Request(NamedTuple):
    """A call for a batch. The seeds are those of the pass, and `place` is the task's in it."""

    seed: int
    stream_seed: int
    first: bool  # whether this worker's pass begins with it
    place: int
    task: object


class Reply(NamedTuple):
    """A batch, an error, or the end of a stream. `shared` is whether the others should read too."""

    batch: object = None
    error: Exception | None = None
    ended: bool = False
    shared: bool = False


def serve(job: Job, number: int, connection: Connection, parents: Connection) -> None:
    """A worker's whole life."""
    parents.close()  # so that the parent's death ends the wait for a request
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    mt.set_num_threads(1)
    # A batch seldom fits in the pipe, so a thread waits for it to be read while the next is made.
    replies = queue.SimpleQueue[bytes]()
    threading.Thread(target=_send, args=(replies, connection), daemon=True).start()
    worker = _Worker(job, number)
    with contextlib.suppress(EOFError, OSError):
        while True:
            replies.put(worker.answer(connection.recv()))


def _send(replies: queue.SimpleQueue[bytes], connection: Connection) -> None:
    with contextlib.suppress(OSError):
        while True:
            connection.send_bytes(replies.get())


class _Worker:
    _role: sharing.Role
    _generators: seeding.OwnGenerators
    _tasks: Iterator[object]

    def __init__(self, job: Job, number: int) -> None:
        self._job, self._number = job, number
        self._set_up = self._asked_at_start = self._begun = False
        self._shared: bool | None = None

    def answer(self, request: Request) -> bytes:
        """The reply, pickled."""
        if request.first:
            self._begun, self._shared = False, None
        try:
            reply = self._work(request)
            return pickle.dumps(reply._replace(shared=self._shares()), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            # A stream that could not be started would give this error for ever.
            ended = self._job.stream is not None and not self._begun
            return pickle.dumps(Reply(None, _portable(error, self._number), ended, self._shares()))

    def _work(self, request: Request) -> Reply:
        if not self._begun:
            self._begin(request)
        if self._job.stream is None:
            # Each batch has its own seed, so that it does not matter which worker makes it.
            seeding.seed_globals(request.seed + request.place)
            self._generators.seed(request.seed + request.place)
            return Reply(self._job.fetcher.fetch(request.task))
        for task in self._tasks:
            return Reply(self._job.fetcher.fetch(task))
        return Reply(ended=True)

    def _begin(self, request: Request) -> None:
        job, seed = self._job, request.seed + self._number
        info = sharing.WorkerInfo(self._number, job.workers, seed, job.fetcher.dataset)
        sharing.role = self._role = sharing.Role(info)
        if not self._set_up:
            seeding.seed_globals(seed)
            if job.init is not None:
                job.init(self._number)
            self._asked_at_start = self._role.questions > 0
            self._generators, self._set_up = seeding.OwnGenerators(), True
        self._role.asked_at_start = self._asked_at_start
        if job.stream is not None:
            seeding.seed_globals(seed)
            # Alike in all workers: a stream may shuffle with one, and then take its share.
            self._generators.seed(request.stream_seed)
            self._tasks = iter(job.stream)
        self._begun = True

    def _shares(self) -> bool:
        if self._shared is None and self._job.stream is not None:
            self._shared = self._number > 0 or self._role.shares()
        return bool(self._shared)


def _portable(error: Exception, number: int) -> Exception:
    """An error that survives pickling, with its traceback as a note."""
    note = f"In DataLoader worker {number}:\n{traceback.format_exc()}"
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    error.add_note(note)
    return error
