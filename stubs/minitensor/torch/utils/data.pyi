# Made from the source by tools/make_stubs.py.
"""`torch.utils.data`: the native datasets and samplers, and batches in PyTorch's form."""

from collections.abc import Iterator, Sequence
from typing import Any
from minitensor import data

def default_collate(batch: Sequence[Any]) -> Any:
    """Stack samples into a batch, in which tuples are lists and Python's floats float64."""

def default_convert(sample: Any) -> Any:
    """Turn the arrays in one sample into tensors."""

class DataLoader(data.DataLoader[Any]):
    """The native loader, with PyTorch's order of arguments and its collation."""

    def __class_getitem__(cls, item: object) -> type: ...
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
    ) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...

__all__ = list(_names)
