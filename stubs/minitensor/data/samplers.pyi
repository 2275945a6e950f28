# Made from the source by tools/make_stubs.py.
"""Orders in which to visit a dataset. A random one is drawn afresh for each pass."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Generic, SupportsIndex, TypeVar
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.random import Generator

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)

class Sampler(Generic[_T_co]):
    """The base of samplers. Define `__iter__`, and `__len__` if the loader is to have a length."""

    def __iter__(self) -> Iterator[_T_co]: ...

class SequentialSampler(Sampler[int]):
    """Each index of a dataset, in order."""

    data_source: Sized

    def __init__(self, data_source: Sized) -> None: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...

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
    ) -> None: ...
    @property
    def num_samples(self) -> int:
        """How many indices one pass gives."""

    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...

class SubsetRandomSampler(Sampler[int]):
    """Some given indices, in a random order."""

    indices: list[int]
    generator: Generator | None

    def __init__(
        self, indices: Iterable[SupportsIndex], generator: Generator | None = None
    ) -> None: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...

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
    ) -> None: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...

class BatchSampler(Sampler[list[_T]]):
    """What another sampler gives, in lists of `batch_size`. `drop_last` drops a short last list.

    >>> list(mt.data.BatchSampler(range(5), batch_size=2, drop_last=False))
    [[0, 1], [2, 3], [4]]
    """

    sampler: Iterable[_T]
    batch_size: int
    drop_last: bool

    def __init__(self, sampler: Iterable[_T], batch_size: int, drop_last: bool) -> None: ...
    def __iter__(self) -> Iterator[list[_T]]: ...
    def __len__(self) -> int: ...

class _Batches(Iterator[list[_T]]):
    """Unlike a generator, this goes on after an error in the items, and keeps those before it."""

    def __init__(self, items: Iterable[_T], size: int, least: int) -> None: ...
    def __next__(self) -> list[_T]: ...
