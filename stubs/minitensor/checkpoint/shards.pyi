# Made from the source by tools/make_stubs.py.
"""Models as they are published: a folder, whose tensors may be in several files with an index."""

from collections.abc import Callable
from typing import Any
from minitensor.core.tensor import Tensor

def model_in(folder: str) -> str:
    """The path of the file or the index that holds a folder's model."""

def is_index(path: str) -> bool:
    """Whether a file is JSON by its name, and is not a checkpoint that was given such a name."""

def read(index: str, read_shard: Callable[[str], Any]) -> dict[str, Tensor]:
    """The tensors of all the shards that an index names, in its order."""

def _weight_map(index: str) -> dict[str, str]: ...
def _path_of(shard: str, index: str) -> str:
    """A shard's path. It may be a link to anywhere, as those in a download cache are."""
