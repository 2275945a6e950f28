"""DataLoader: a dataset, in batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar, Unpack, cast, overload

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.data.arguments import as_count
from minitensor.data.collation import Numeric, default_collate
from minitensor.data.datasets import IterableDataset, Samples
from minitensor.data.fetching import Fetcher
from minitensor.data.samplers import BatchSampler, RandomSampler, SequentialSampler
from minitensor.ops import random
from minitensor.ops.random import Generator

if TYPE_CHECKING:
    from minitensor.data.workers import Workers

_T = TypeVar("_T")
_B = TypeVar("_B")
_Tensors = TypeVar("_Tensors", bound=tuple[Tensor, ...])
_Batch_co = TypeVar("_Batch_co", covariant=True)

_PAIR_THEM = "to pair inputs with targets, pass TensorDataset(x, y)"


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
    _workers: Workers | None = None
    _passes: int = 0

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
    def __init__(
        self,
        dataset: Samples[Any],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        *,
        collate_fn: Callable[[Any], object] | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: object = None,
        generator: Generator | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        orders = bool(shuffle) + (sampler is not None) + (batch_sampler is not None)
        _check_dataset(dataset, batch_size, collate_fn)
        if orders > 1:
            raise ValueError("DataLoader: give only one of shuffle, sampler and batch_sampler")
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("DataLoader: batch_sampler leaves no say to batch_size or drop_last")
        if batch_size is None and drop_last:
            raise ValueError("DataLoader: drop_last needs a batch_size")
        if timeout < 0:
            raise ValueError(f"DataLoader: timeout must not be negative, got {timeout}")

        if isinstance(dataset, IterableDataset):
            if orders:
                raise ValueError("DataLoader: an IterableDataset cannot be shuffled or sampled")
            sampler = dataset  # its samples take the place of indices
        elif shuffle:
            sampler = RandomSampler(dataset, generator=generator)
        elif sampler is None:
            sampler = SequentialSampler(dataset)
        if batch_sampler is None and batch_size is not None:
            batch_size = as_count("DataLoader", "batch_size", batch_size)
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if batch_sampler is not None and collate_fn is None:
            collate_fn = default_collate

        self.dataset, self.generator = dataset, generator
        self.num_workers = as_count("DataLoader", "num_workers", num_workers, 0)
        self._sampler, self._batch_sampler, self._collate_fn = sampler, batch_sampler, collate_fn
        self._timeout, self._worker_init_fn = timeout, worker_init_fn
        self._context, self.persistent_workers = multiprocessing_context, persistent_workers
        ahead = 2 if prefetch_factor is None or not self.num_workers else prefetch_factor
        self.prefetch_factor = as_count("DataLoader", "prefetch_factor", ahead)

    # These are read-only, since a new value would not reach the samplers that were made from it.

    @property
    def sampler(self) -> Iterable[object]:
        """What gives the indices."""
        return self._sampler

    @property
    def batch_sampler(self) -> Iterable[Iterable[object]] | None:
        """What gives the indices of each batch."""
        return self._batch_sampler

    @property
    def collate_fn(self) -> Callable[..., object] | None:
        """What makes a batch from its samples."""
        return self._collate_fn

    @property
    def batch_size(self) -> int | None:
        """The number of samples in a full batch, where that is known."""
        return getattr(self._batch_sampler, "batch_size", None)

    @property
    def drop_last(self) -> bool:
        """Whether a short last batch is left out."""
        return getattr(self._batch_sampler, "drop_last", False)

    def __len__(self) -> int:
        return len(cast("Sized", self._tasks()))

    def __iter__(self) -> Iterator[_Batch_co]:
        # Drawn with or without workers, so that they do not change the order of later passes.
        seed = int(mt.randint(0, 2**62, (), device="cpu", generator=self.generator))
        fetcher = Fetcher(self.dataset, self._batch_sampler is not None, self._collate_fn)
        if fetcher.gathers:
            return map(fetcher.gather, self._tasks())
        if not self.num_workers:
            return map(fetcher.fetch, self._tasks())
        from minitensor.data.workers import Pass  # multiprocessing is slow to import

        self._passes += 1
        return Pass(
            lambda: self._hire(fetcher),
            None if isinstance(self.dataset, IterableDataset) else self._tasks(),
            seed=random.for_this_rank(seed) % 2**62,
            # Ranks may have different seeds, yet must shuffle alike if they share out a stream.
            stream_seed=seed if random.rank is None else self._passes,
            ahead=self.prefetch_factor,
            timeout=self._timeout,
        )

    def _tasks(self) -> Iterable[Any]:
        return self._sampler if self._batch_sampler is None else self._batch_sampler

    def _hire(self, fetcher: Fetcher) -> Workers:
        """The workers for a pass: those that were kept, unless another pass is using them."""
        from minitensor.data.serving import Job
        from minitensor.data.workers import Workers

        workers = self._workers
        if workers is None or not workers.free or workers.job.workers != self.num_workers:
            stream = self._tasks() if isinstance(self.dataset, IterableDataset) else None
            job = Job(fetcher, stream, self._worker_init_fn, self.num_workers)
            workers = Workers(job, self._context)
        self._workers = workers if self.persistent_workers else None
        return workers


def _check_dataset(dataset: object, batch_size: object, collate_fn: object) -> None:
    if isinstance(dataset, type):
        raise TypeError(f"DataLoader: got the class {dataset.__name__}; make an instance of it")
    if not hasattr(dataset, "__getitem__"):
        raise TypeError(
            f"DataLoader: a {type(dataset).__name__} cannot be indexed; make a list of it, or "
            "subclass IterableDataset"
        )
    if getattr(batch_size, "ndim", 0):
        raise TypeError(f"DataLoader: the second argument is the batch size; {_PAIR_THEM}")
    if isinstance(dataset, tuple) and collate_fn is None and batch_size not in (None, 1):
        # Samples that cannot be collated, but could be the columns of a dataset.
        shapes = {getattr(x, "shape", ()) for x in dataset}
        if len(shapes) > 1 and len({shape[:1] for shape in shapes}) == 1:
            raise ShapeError(
                f"DataLoader: a tuple of {len(dataset)} tensors is so many samples, here of "
                f"different shapes; {_PAIR_THEM}"
            )
