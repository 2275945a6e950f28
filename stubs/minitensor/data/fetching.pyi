# Made from the source by tools/make_stubs.py.
"""From indices to batches, in whichever process does it.

No iterator here is a generator, which an error in one sample would end for good.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from minitensor.data.datasets import Samples

class Fetcher(NamedTuple):
    """Makes a batch from a task: an index or a list of them, or for a stream its samples."""

    dataset: Samples[Any]
    batched: bool
    collate_fn: Callable[[Any], object] | None

    @property
    def gathers(self) -> bool:
        """Whether a batch is just one gather from each of some tensors."""

    def gather(self, task: Iterable[Any]) -> Any:
        """The batch that `fetch` would make, if `gathers`."""

    def fetch(self, task: Any) -> Any:
        """Ask the dataset for each sample, and collate them."""

def _in_memory(dataset: Any) -> bool:
    """Whether the samples are plain rows of tensors. A subclass's `__getitem__` may change them."""
