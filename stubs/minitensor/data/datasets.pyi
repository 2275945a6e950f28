# Made from the source by tools/make_stubs.py.
"""Collections of samples, and ways to cut them up and join them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, SupportsIndex, TypeAlias, overload
from typing_extensions import TypeVar
from minitensor.core.spec import Array
from minitensor.core.tensor import Index, Tensor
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

    def __getitem__(self, index: Any, /) -> _T_co: ...
    def __len__(self) -> int: ...
    def __add__(self, other: Samples[_T], /) -> ConcatDataset[_T_co | _T]: ...

class IterableDataset(Dataset[_T_co]):
    """The base of datasets that can only be read in order. Define `__iter__`."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def __bool__(self) -> bool: ...
    def __add__(self, other: IterableDataset[_T], /) -> ChainDataset[_T_co | _T]:  # type: ignore[override]
        ...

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

    def __init__(self, datasets: Iterable[IterableDataset[_T_co]]) -> None: ...
    def __iter__(self) -> Iterator[_T_co]: ...
    def __len__(self) -> int: ...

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
    def __getitem__(self, index: Index, /) -> _Row_co: ...
    def __len__(self) -> int: ...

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
    def __getitem__(self, index: Any, /) -> _T_co: ...
    def __len__(self) -> int: ...

class Subset(Dataset[_T_co]):
    """The samples of a dataset at some indices, in that order."""

    dataset: Samples[_T_co]
    indices: list[int]

    def __init__(self, dataset: Samples[_T_co], indices: Iterable[SupportsIndex]) -> None: ...
    def __getitem__(self, index: SupportsIndex | slice | list[int], /) -> _T_co: ...
    def __len__(self) -> int: ...

class ConcatDataset(Dataset[_T_co]):
    """Datasets one after another. `a + b` makes one too."""

    datasets: Sequence[Samples[_T_co]]
    cumulative_sizes: list[int]

    def __init__(self, datasets: Iterable[Samples[_T_co]]) -> None: ...
    def __getitem__(self, index: SupportsIndex, /) -> _T_co: ...
    def __len__(self) -> int: ...

def _indexed(owner: str, dataset: Samples[_T]) -> Samples[_T]: ...
def random_split(
    dataset: Samples[_T], lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[_T]]:
    """Random subsets that do not overlap. `lengths` are counts, or fractions that add up to 1.

    Fractions are rounded down, and the samples left over go one each to the first subsets.

    >>> [len(part) for part in mt.data.random_split(range(11), [0.8, 0.2])]
    [9, 2]
    """
