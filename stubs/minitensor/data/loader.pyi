# Made from the source by tools/make_stubs.py.
"""DataLoader: a dataset, in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload
from minitensor.core.tensor import Tensor
from minitensor.data.collation import Numeric
from minitensor.data.datasets import Samples
from minitensor.data.fetching import Fetcher
from minitensor.ops.random import Generator
from minitensor.data.workers import Workers

_T = TypeVar("_T")
_B = TypeVar("_B")
_Tensors = TypeVar("_Tensors", bound=tuple[Tensor, ...])
_Batch_co = TypeVar("_Batch_co", covariant=True)

class _Options(TypedDict, total=False):
    """The arguments that have no bearing on the type of a batch."""

    sampler: Iterable[Any] | None
    batch_sampler: Iterable[Iterable[Any]] | None
    num_workers: int
    pin_memory: bool
    drop_last: bool
    timeout: float
    worker_init_fn: Callable[[int], object] | None
    multiprocessing_context: object
    generator: Generator | None
    prefetch_factor: int | None
    persistent_workers: bool

class DataLoader(Generic[_Batch_co]):
    """The samples of a dataset, in batches. Each iteration over it is one pass.

    `shuffle` draws each pass's order from `generator`, or from the one that `mt.manual_seed` seeds.
    With `batch_size=None` the samples come one by one, as they are. `num_workers` processes make
    the batches, unless the dataset is tensors in memory. Each keeps `prefetch_factor` batches
    ahead, by default 2, and with `persistent_workers` they serve every pass. After an error in one
    batch, the iterator goes on with the next. `pin_memory` is accepted and has no effect.

    >>> dataset = mt.data.TensorDataset(mt.randn(10, 3), mt.arange(10))
    >>> [x.shape for x, y in mt.data.DataLoader(dataset, batch_size=4, shuffle=True)]
    [(4, 3), (4, 3), (2, 3)]
    """

    dataset: Samples[Any]
    num_workers: int
    prefetch_factor: int
    persistent_workers: bool
    generator: Generator | None
    _sampler: Iterable[Any]
    _batch_sampler: Iterable[Iterable[Any]] | None
    _collate_fn: Callable[[Any], object] | None
    _timeout: float
    _worker_init_fn: Callable[[int], object] | None
    _context: object
    _workers: Workers | None = ...
    _passes: int = ...

    @overload
    def __init__(
        self: DataLoader[_B],
        dataset: Samples[_T],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: Callable[[list[_T]], _B],
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[_B],
        dataset: Samples[_T],
        batch_size: None,
        shuffle: bool | None = None,
        *,
        collate_fn: Callable[[_T], _B],
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[_T],
        dataset: Samples[_T],
        batch_size: None,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[Tensor],
        dataset: Samples[Numeric],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[_Tensors],
        dataset: Samples[_Tensors],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[tuple[Tensor, Tensor]],
        dataset: Samples[tuple[Numeric, Numeric]],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[tuple[Tensor, Tensor, Tensor]],
        dataset: Samples[tuple[Numeric, Numeric, Numeric]],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[tuple[Tensor, Tensor, Tensor, Tensor]],
        dataset: Samples[tuple[Numeric, Numeric, Numeric, Numeric]],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[tuple[Tensor, ...]],
        dataset: Samples[tuple[Numeric, ...]],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[dict[_T, Tensor]],
        dataset: Samples[Mapping[_T, Numeric]],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @overload
    def __init__(
        self: DataLoader[Any],
        dataset: Samples[object],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: None = None,
        **options: Unpack[_Options],
    ) -> None: ...
    @property
    def sampler(self) -> Iterable[object]:
        """What gives the indices."""

    @property
    def batch_sampler(self) -> Iterable[Iterable[object]] | None:
        """What gives the indices of each batch."""

    @property
    def collate_fn(self) -> Callable[..., object] | None:
        """What makes a batch from its samples."""

    @property
    def batch_size(self) -> int | None:
        """The number of samples in a full batch, where that is known."""

    @property
    def drop_last(self) -> bool:
        """Whether a short last batch is left out."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_Batch_co]: ...
    def _tasks(self) -> Iterable[Any]: ...
    def _hire(self, fetcher: Fetcher) -> Workers:
        """The workers for a pass: those that were kept, unless another pass is using them."""

def _check_dataset(dataset: object, batch_size: object, collate_fn: object) -> None: ...
