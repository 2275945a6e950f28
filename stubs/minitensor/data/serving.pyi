# Made from the source by tools/make_stubs.py.
"""What a worker does: answer each request of the loader's process with a batch or an error."""

import queue
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from typing import NamedTuple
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
    first: bool
    place: int
    task: object

class Reply(NamedTuple):
    """A batch, an error, or the end of a stream. `shared` is whether the others should read too."""

    batch: object = ...
    error: Exception | None = ...
    ended: bool = ...
    shared: bool = ...

def serve(job: Job, number: int, connection: Connection, parents: Connection) -> None:
    """A worker's whole life."""

def _send(replies: queue.SimpleQueue[bytes], connection: Connection) -> None: ...

class _Worker:
    _role: sharing.Role
    _generators: seeding.OwnGenerators
    _tasks: Iterator[object]

    def __init__(self, job: Job, number: int) -> None: ...
    def answer(self, request: Request) -> bytes:
        """The reply, pickled."""

    def _work(self, request: Request) -> Reply: ...
    def _begin(self, request: Request) -> None: ...
    def _shares(self) -> bool: ...

def _portable(error: Exception, number: int) -> Exception:
    """An error that survives pickling, with its traceback as a note."""
