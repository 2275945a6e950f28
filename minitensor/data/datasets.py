"""Collections of samples, and ways to cut them up and join them."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, SupportsIndex, TypeAlias, cast, overload

from typing_extensions import TypeVar

import minitensor as mt
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.spec import Array
from minitensor.core.tensor import Index, Tensor
from minitensor.data.arguments import as_count, as_indices
from minitensor.data.sharing import own_share
from minitensor.ops.random import Generator

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)
_Row_co = TypeVar("_Row_co", bound=tuple[Tensor, ...], covariant=True, default=tuple[Tensor, ...])
_Column: TypeAlias = Tensor | Array


class Samples(Protocol[_T_co]):
    """What serves as a dataset: anything with a length and an item for each index."""

    def __getitem__(self, index: Any, /) -> _T_co: ...

    def __len__(self) -> int: ...


class Dataset(Generic[_T_co]):
    """The base of datasets. Define `__getitem__` and `__len__`.

    >>> class Squares(mt.data.Dataset[int]):
    ...     def __getitem__(self, index: int) -> int:
    ...         return index * index
    ...
    ...     def __len__(self) -> int:
    ...         return 4
    >>> [batch.tolist() for batch in mt.data.DataLoader(Squares(), batch_size=3)]
    [[0, 1, 4], [9]]
    """

    def __getitem__(self, index: Any, /) -> _T_co:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __len__(self) -> int:
        raise TypeError(f"{type(self).__name__} does not define __len__")

    def __add__(self, other: Samples[_T], /) -> ConcatDataset[_T_co | _T]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[_T_co]):
    """The base of datasets that can only be read in order. Define `__iter__`."""

    def __iter__(self) -> Iterator[_T_co]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def __bool__(self) -> bool:
        return True  # or `if dataset:` would ask for a length

    def __add__(self, other: IterableDataset[_T], /) -> ChainDataset[_T_co | _T]:  # type: ignore[override]
        return ChainDataset([self, other])


class ChainDataset(IterableDataset[_T_co]):
    """Streams one after another. `a + b` makes one too.

    >>> from collections.abc import Iterator
    >>> class Letters(mt.data.IterableDataset[str]):
    ...     def __iter__(self) -> Iterator[str]:
    ...         return iter("ab")
    >>> list(mt.data.ChainDataset([Letters(), Letters()]))
    ['a', 'b', 'a', 'b']
    """

    datasets: Sequence[IterableDataset[_T_co]]

    def __init__(self, datasets: Iterable[IterableDataset[_T_co]]) -> None:
        self.datasets = list(datasets)
        for dataset in self.datasets:
            if not isinstance(dataset, IterableDataset):
                raise TypeError(
                    f"ChainDataset: a {type(dataset).__name__} is not an IterableDataset; join "
                    "datasets that have indices with ConcatDataset"
                )

    def __iter__(self) -> Iterator[_T_co]:
        return itertools.chain.from_iterable(map(own_share, self.datasets))

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class TensorDataset(Dataset[_Row_co]):
    """Tensors of one length. Sample i is the tuple of their rows i.

    For a type checker, that tuple has as many members as there are tensors, up to four.

    >>> mt.data.TensorDataset(mt.zeros(5, 3), mt.arange(5))[4][1]
    tensor(4, shape=(), dtype=int64)
    """

    tensors: tuple[Tensor, ...]

    @overload
    def __init__(self: TensorDataset[tuple[Tensor]], a: _Column, /) -> None: ...
    @overload
    def __init__(self: TensorDataset[tuple[Tensor, Tensor]], a: _Column, b: _Column, /) -> None: ...
    @overload
    def __init__(
        self: TensorDataset[tuple[Tensor, Tensor, Tensor]], a: _Column, b: _Column, c: _Column, /
    ) -> None: ...
    @overload
    def __init__(
        self: TensorDataset[tuple[Tensor, Tensor, Tensor, Tensor]],
        a: _Column,
        b: _Column,
        c: _Column,
        d: _Column,
        /,
    ) -> None: ...
    @overload
    def __init__(self: TensorDataset[tuple[Tensor, ...]], *tensors: _Column) -> None: ...
    def __init__(self, *tensors: _Column) -> None:
        self.tensors = tuple(as_tensor("TensorDataset", x) for x in tensors)
        lengths = {x.shape[:1] for x in self.tensors}
        if len(lengths) != 1 or () in lengths:
            raise ShapeError(
                "TensorDataset: expected tensors with the same length of first axis, got shapes "
                f"{[x.shape for x in self.tensors]}"
            )

    def __getitem__(self, index: Index, /) -> _Row_co:
        return cast("_Row_co", tuple(x[index] for x in self.tensors))

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[_T_co]):
    """Datasets of one length, side by side. A sample is a tuple, or a dict if they are named.

    >>> mt.data.StackDataset(text=["yes", "no"], label=[1, 0])[1]
    {'text': 'no', 'label': 0}
    """

    datasets: tuple[Samples[Any], ...] | dict[str, Samples[Any]]

    @overload
    def __init__(self: StackDataset[tuple[Any, ...]], *datasets: Samples[object]) -> None: ...
    @overload
    def __init__(self: StackDataset[dict[str, Any]], **named: Samples[object]) -> None: ...
    def __init__(self, *datasets: Samples[object], **named: Samples[object]) -> None:
        if bool(datasets) == bool(named):
            raise ValueError("StackDataset: give some datasets, all by position or all by name")
        lengths = [len(_indexed("StackDataset", x)) for x in datasets or named.values()]
        if len(set(lengths)) > 1:
            raise ValueError(f"StackDataset: expected datasets of one length, got {lengths}")
        self.datasets, self._length = datasets or named, lengths[0]

    def __getitem__(self, index: Any, /) -> _T_co:
        if isinstance(self.datasets, dict):
            return cast("_T_co", {name: x[index] for name, x in self.datasets.items()})
        return cast("_T_co", tuple(x[index] for x in self.datasets))

    def __len__(self) -> int:
        return self._length


class Subset(Dataset[_T_co]):
    """The samples of a dataset at some indices, in that order."""

    dataset: Samples[_T_co]
    indices: list[int]

    def __init__(self, dataset: Samples[_T_co], indices: Iterable[SupportsIndex]) -> None:
        self.dataset, self.indices = _indexed("Subset", dataset), as_indices("Subset", indices)

    def __getitem__(self, index: SupportsIndex | slice | list[int], /) -> _T_co:
        if isinstance(index, list):
            return self.dataset[[self.indices[i] for i in as_indices("Subset", index)]]
        return self.dataset[self.indices[index]]

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset[_T_co]):
    """Datasets one after another. `a + b` makes one too."""

    datasets: Sequence[Samples[_T_co]]
    cumulative_sizes: list[int]

    def __init__(self, datasets: Iterable[Samples[_T_co]]) -> None:
        self.datasets = [_indexed("ConcatDataset", dataset) for dataset in datasets]
        if not self.datasets:
            raise ValueError("ConcatDataset: at least one dataset is needed")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, index: SupportsIndex, /) -> _T_co:
        place = index.__index__()
        if not -len(self) <= place < len(self):
            raise IndexError(
                f"ConcatDataset: index {place} is out of range for {len(self)} samples"
            )
        place %= len(self)
        part = bisect.bisect_right(self.cumulative_sizes, place)
        return self.datasets[part][place - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


def _indexed(owner: str, dataset: Samples[_T]) -> Samples[_T]:
    if isinstance(dataset, IterableDataset):
        raise TypeError(f"{owner}: {type(dataset).__name__} is an IterableDataset, with no indices")
    return dataset


def random_split(
    dataset: Samples[_T], lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[_T]]:
    """Random subsets that do not overlap. `lengths` are counts, or fractions that add up to 1.

    Fractions are rounded down, and the samples left over go one each to the first subsets.

    >>> [len(part) for part in mt.data.random_split(range(11), [0.8, 0.2])]
    [9, 2]
    """
    total = len(_indexed("random_split", dataset))
    if not isinstance(lengths, Iterable):
        raise TypeError(
            f"random_split: give a length for each subset, such as [0.8, 0.2], not {lengths!r}"
        )
    if math.isclose(sum(lengths), 1) and min(lengths) >= 0:
        counts = [math.floor(total * fraction) for fraction in lengths]
        for i in range(total - sum(counts)):
            counts[i % len(counts)] += 1
    elif sum(lengths) == total:
        counts = [as_count("random_split", "a length", length, 0) for length in lengths]
    else:
        raise ValueError(
            f"random_split: lengths {list(lengths)} must be counts that add up to the dataset's "
            f"{total}, or fractions that add up to 1"
        )
    order = mt.randperm(total, device="cpu", generator=generator)
    return [Subset(dataset, indices) for indices in order.split(counts)]
