"""How workers share out a stream, so that each sample comes once.

A stream that calls `get_worker_info` is trusted to take its own share. Any other would come once
from each worker, so the first worker reads it alone.
"""

from __future__ import annotations

import itertools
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
    questions: int = 0  # the calls of `get_worker_info` in this pass
    asked_at_start: bool = False  # whether `worker_init_fn` made one, to cut up the dataset
    alone: int = 0  # the streams under way that no other worker reads

    def __init__(self, info: WorkerInfo) -> None:
        self.info = info

    def shares(self, questions_before: int = 0) -> bool:
        """Whether a stream that has begun takes its own share. If not, it is too late to."""
        if self.asked_at_start or self.questions > questions_before:
            return True
        self.alone += 1
        return False


role: Role | None = None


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
    if role is None:
        return None
    role.questions += 1
    return role.info._replace(num_workers=1) if role.alone else role.info


def own_share(stream: Iterable[_T]) -> Iterator[_T]:
    """What this process is to give of one stream in a chain, whose others may be shared out."""
    return itertools.chain(stream) if role is None else _Share(stream, role)


class _Share(Iterator[_T]):
    def __init__(self, stream: Iterable[_T], role: Role) -> None:
        self._samples: Iterator[_T] = itertools.chain(stream)  # which calls `iter` only when asked
        self._role, self._questions = role, role.questions
        self._shared: bool | None = None

    def __next__(self) -> _T:
        try:
            sample = next(self._samples)
        except StopIteration:
            self._role.alone -= self._shared is False
            raise
        if self._shared is None:
            self._shared = self._role.shares(self._questions)
            if not self._shared and self._role.info.id:
                self._samples = iter(())
                return next(self)
        return sample
