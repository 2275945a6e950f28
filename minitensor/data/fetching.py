"""From indices to batches, in whichever process does it.

No iterator here is a generator, which an error in one sample would end for good.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque
from minitensor.data.arguments import as_indices
from minitensor.data.collation import default_collate
from minitensor.data.datasets import IterableDataset, Samples, Subset, TensorDataset


class Fetcher(NamedTuple):
    """Makes a batch from a task: an index or a list of them, or for a stream its samples."""

    dataset: Samples[Any]
    batched: bool
    collate_fn: Callable[[Any], object] | None

    @property
    def gathers(self) -> bool:
        """Whether a batch is just one gather from each of some tensors."""
        return self.batched and self.collate_fn is default_collate and _in_memory(self.dataset)

    def gather(self, task: Iterable[Any]) -> Any:
        """The batch that `fetch` would make, if `gathers`."""
        opaque("taking a batch from a DataLoader")
        dataset, indices = self.dataset, as_indices("DataLoader", task)
        while isinstance(dataset, Subset):
            indices = [dataset.indices[i] for i in indices]
            dataset = dataset.dataset
        return dataset[mt.tensor(indices, dtype=mt.int64)]

    def fetch(self, task: Any) -> Any:
        """Ask the dataset for each sample, and collate them."""
        opaque("taking a batch from a DataLoader")
        try:
            if isinstance(self.dataset, IterableDataset):
                found = task
            else:
                found = [self.dataset[i] for i in task] if self.batched else self.dataset[task]
            return found if self.collate_fn is None else self.collate_fn(found)
        except StopIteration as error:  # which would pass for the end of the data
            raise RuntimeError("DataLoader: making a batch raised StopIteration") from error


def _in_memory(dataset: Any) -> bool:
    """Whether the samples are plain rows of tensors. A subclass's `__getitem__` may change them."""
    reader: object = type(dataset).__getitem__
    if reader is Subset.__getitem__:
        return _in_memory(dataset.dataset)
    return reader is TensorDataset.__getitem__ or reader is Tensor.__getitem__
