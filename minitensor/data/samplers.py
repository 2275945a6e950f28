"""Orders in which to visit a dataset. A random one is drawn afresh for each pass."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Generic, SupportsIndex, TypeVar, cast

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.data.arguments import as_count, as_indices
from minitensor.ops.random import Generator

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)


class Sampler(Generic[_T_co]):
    """The base of samplers. Define `__iter__`, and `__len__` if the loader is to have a length."""

    def __iter__(self) -> Iterator[_T_co]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class SequentialSampler(Sampler[int]):
    """Each index of a dataset, in order."""

    data_source: Sized

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """The indices of a dataset in a random order, or `num_samples` of them.

    Without `replacement`, no index comes again until all have come.
    """

    data_source: Sized
    replacement: bool
    generator: Generator | None
    _num_samples: int | None

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        if not isinstance(replacement, bool):
            raise TypeError(f"RandomSampler: replacement must be a bool, got {replacement!r}")
        if not len(data_source):
            raise ValueError("RandomSampler: the dataset is empty")
        if num_samples is not None:
            num_samples = as_count("RandomSampler", "num_samples", num_samples)
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator

    @property
    def num_samples(self) -> int:
        """How many indices one pass gives."""
        return self._num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        size, left = len(self.data_source), self.num_samples
        while left > 0:  # in rounds, since `num_samples` may be as good as endless
            if self.replacement:
                count = min(left, 4096)
                drawn = mt.randint(0, size, count, device="cpu", generator=self.generator)
            else:
                count = min(left, size)
                drawn = mt.randperm(size, device="cpu", generator=self.generator)
            yield from drawn[:count].tolist()
            left -= len(drawn) or left

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """Some given indices, in a random order."""

    indices: list[int]
    generator: Generator | None

    def __init__(
        self, indices: Iterable[SupportsIndex], generator: Generator | None = None
    ) -> None:
        self.indices, self.generator = as_indices("SubsetRandomSampler", indices), generator

    def __iter__(self) -> Iterator[int]:
        order = mt.randperm(len(self), device="cpu", generator=self.generator)
        return (self.indices[i] for i in order.tolist())

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, drawn in proportion to `weights`, which has one for each sample."""

    weights: Tensor
    num_samples: int
    replacement: bool
    generator: Generator | None

    def __init__(
        self,
        weights: Sequence[float] | Tensor | Array,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        self.weights = mt.tensor(weights, dtype=mt.float64, device="cpu")
        if self.weights.ndim != 1:
            raise ShapeError(
                f"WeightedRandomSampler: expected a vector of weights, got {self.weights.shape}"
            )
        self.num_samples = as_count("WeightedRandomSampler", "num_samples", num_samples)
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        drawn = mt.multinomial(self.weights, len(self), self.replacement, generator=self.generator)
        yield from drawn.tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[_T]]):
    """What another sampler gives, in lists of `batch_size`. `drop_last` drops a short last list.

    >>> list(mt.data.BatchSampler(range(5), batch_size=2, drop_last=False))
    [[0, 1], [2, 3], [4]]
    """

    sampler: Iterable[_T]
    batch_size: int
    drop_last: bool

    def __init__(self, sampler: Iterable[_T], batch_size: int, drop_last: bool) -> None:
        self.batch_size = as_count("BatchSampler", "batch_size", batch_size)
        self.sampler, self.drop_last = sampler, drop_last

    def __iter__(self) -> Iterator[list[_T]]:
        return _Batches(self.sampler, self.batch_size, self.batch_size if self.drop_last else 1)

    def __len__(self) -> int:
        full, rest = divmod(len(cast("Sized", self.sampler)), self.batch_size)
        return full + (rest > 0 and not self.drop_last)


class _Batches(Iterator[list[_T]]):
    """Unlike a generator, this goes on after an error in the items, and keeps those before it."""

    def __init__(self, items: Iterable[_T], size: int, least: int) -> None:
        self._items = itertools.chain(items)  # begun when first asked, and never again once ended
        self._size, self._least = size, least
        self._batch: list[_T] = []

    def __next__(self) -> list[_T]:
        self._batch.extend(itertools.islice(self._items, self._size - len(self._batch)))
        batch, self._batch = self._batch, []
        if len(batch) < self._least:
            raise StopIteration
        return batch
