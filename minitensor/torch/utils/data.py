"""`torch.utils.data`: the native datasets and samplers, and batches in PyTorch's form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor import data
from minitensor.data.collation import _mapping_like
from minitensor.data.fetching import _in_memory
from minitensor.distributed import DistributedSampler
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.signatures import accepted, public_names


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack samples into a batch, in which tuples are lists and Python's floats float64."""
    first = batch[0]
    if isinstance(first, float):
        return mt.tensor(batch, dtype=mt.float64)
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Mapping):
        return _mapping_like(first, {k: default_collate([x[k] for x in batch]) for k in first})
    if isinstance(first, Sequence):
        if len({len(sample) for sample in batch}) > 1:
            raise RuntimeError("default_collate: the samples differ in length; pad them")
        fields = [default_collate(field) for field in zip(*batch, strict=True)]
        return getattr(first, "_make", list)(fields)
    return data.default_collate(batch)


def default_convert(sample: Any) -> Any:
    """Turn the arrays in one sample into tensors."""
    if isinstance(sample, np.ndarray | np.generic) and sample.dtype.kind not in "SUO":
        return mt.asarray(np.asarray(sample))
    if isinstance(sample, Mapping):
        return _mapping_like(sample, {key: default_convert(x) for key, x in sample.items()})
    if isinstance(sample, list | tuple):
        return getattr(sample, "_make", list)([default_convert(x) for x in sample])
    return sample


class _Batches:
    """One pass over a loader, which knows its length."""

    def __init__(self, loader: DataLoader, batches: Iterator[Any]) -> None:
        self._loader, self._batches = loader, batches

    def __iter__(self) -> _Batches:
        return self

    def __next__(self) -> Any:
        batch = next(self._batches)
        return default_convert(batch) if self._loader.collate_fn is data.default_collate else batch

    def __len__(self) -> int:
        return len(self._loader)


class DataLoader(data.DataLoader[Any]):
    """The native loader, with PyTorch's order of arguments and its collation."""

    def __class_getitem__(cls, item: object) -> type:
        return cls

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Any = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Any = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        if collate_fn is None and batch_size is None and batch_sampler is None:
            collate_fn = default_convert
        elif collate_fn is None and not _in_memory(dataset):  # which the engine gathers at once
            collate_fn = default_collate
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            collate_fn=collate_fn,
            sampler=sampler,
            batch_sampler=batch_sampler,
            num_workers=num_workers,
            drop_last=drop_last,
            timeout=timeout,
            worker_init_fn=worker_init_fn,
            multiprocessing_context=multiprocessing_context,
            generator=generator,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
        )
        self.pin_memory, self.timeout, self.worker_init_fn = pin_memory, timeout, worker_init_fn

    def __iter__(self) -> Iterator[Any]:
        return _Batches(self, super().__iter__())


add_member(data.Sampler, "__init__", accepted)  # older subclasses pass their dataset on
_names = public_names(data) | {
    "DataLoader": DataLoader,
    "DistributedSampler": DistributedSampler,
    "default_collate": default_collate,
    "default_convert": default_convert,
}
globals().update(_names)
__all__ = list(_names)
