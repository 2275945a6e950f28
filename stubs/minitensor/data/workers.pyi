# Made from the source by tools/make_stubs.py.
"""Having other processes make batches, while the caller works on those before."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from minitensor.data.serving import Job, Reply, Request

class Workers:
    """A loader's processes. Each starts when first needed, and all end when this is dropped."""

    job: Job
    user: weakref.ref[Pass] | None = ...

    def __init__(self, job: Job, context: Any) -> None: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    @property
    def free(self) -> bool:
        """Whether a new pass may have them."""

    def take(self, user: Pass) -> None:
        """Begin a pass. What the last one left unread is to be thrown away."""

    def send(self, number: int, request: Request) -> None:
        """Ask a worker for a batch. If it has died, `receive` says so."""

    def receive(self, number: int, timeout: float) -> bytes:
        """A worker's next reply. After a timeout, it can be waited for again."""

    def _ready(self, number: int, timeout: float) -> bool: ...
    def _start(self, number: int) -> None: ...

def _end(started: dict[int, tuple[Any, Any]], owner: int) -> None: ...

class Pass(Iterator[Any]):
    """One pass's batches, in order. An error takes the place of its batch, and the rest follow.

    Each worker has `ahead` requests to work on, and gets another for each reply that is read. With
    no `tasks`, the workers read a stream.
    """

    def __init__(
        self,
        hire: Callable[[], Workers],
        tasks: Iterable[object] | None,
        *,
        seed: int,
        stream_seed: int,
        ahead: int,
        timeout: float,
    ) -> None: ...
    def __next__(self) -> Any: ...
    def _take(self, workers: Workers) -> Reply: ...
    def _ask(self, workers: Workers, numbers: Iterable[int]) -> None: ...
