# Made from the source by tools/make_stubs.py.
"""How workers share out a stream, so that each sample comes once.

A stream that calls `get_worker_info` is trusted to take its own share. Any other would come once
from each worker, so the first worker reads it alone.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

_T = TypeVar("_T")

class WorkerInfo(NamedTuple):
    """A worker's number from 0, how many there are, its seed, and its own copy of the dataset."""

    id: int
    num_workers: int
    seed: int
    dataset: Any

class Role:
    """This process's part in a pass, if it is a worker."""

    info: WorkerInfo
    questions: int = ...
    asked_at_start: bool = ...
    alone: int = ...

    def __init__(self, info: WorkerInfo) -> None: ...
    def shares(self, questions_before: int = 0) -> bool:
        """Whether a stream that has begun takes its own share. If not, it is too late to."""

role: Role | None = ...

def get_worker_info() -> WorkerInfo | None:
    """In a loader's worker: its `id`, `num_workers`, `seed` and `dataset`. Elsewhere, None.

    An `IterableDataset` that calls this, or whose `worker_init_fn` does, is read by every worker
    and must give only that worker's share. Any other is read by one worker.

    >>> from collections.abc import Iterator
    >>> class Numbers(mt.data.IterableDataset[int]):
    ...     def __iter__(self) -> Iterator[int]:
    ...         info = mt.data.get_worker_info()
    ...         return iter(range(info.id, 4, info.num_workers) if info else range(4))
    >>> list(Numbers())
    [0, 1, 2, 3]
    """

def own_share(stream: Iterable[_T]) -> Iterator[_T]:
    """What this process is to give of one stream in a chain, whose others may be shared out."""

class _Share(Iterator[_T]):
    def __init__(self, stream: Iterable[_T], role: Role) -> None: ...
    def __next__(self) -> _T: ...
