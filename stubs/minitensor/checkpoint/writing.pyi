# Made from the source by tools/make_stubs.py.
"""`save`: write beside the target, flush to the disk, and then take the target's place."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any
from minitensor.checkpoint import tree
from minitensor.core.spec import Array

def save(obj: object, path: str | os.PathLike[str]) -> None:
    """Write tensors and plain values, nested in dicts, lists and tuples, as a safetensors file.

    When this returns, the file is on the disk and is known to load. If it fails or the process
    dies, any earlier file at `path` is still whole. Any safetensors library can read a flat dict.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "run.safetensors")
    ...     mt.save({"epoch": 3, "model": nn.Linear(4, 2).state_dict()}, path)
    ...     mt.load(path)["model"]["weight"].shape
    (2, 4)
    """

def tensor_specs(arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Contiguous arrays as the safetensors library takes them. They must outlive the result."""

def _check_loads(draft: str) -> None:
    """Read the new file back, a tensor at a time, before it can take the place of a good one."""

def _free_name(place: tree.Path, taken: dict[str, Array]) -> str:
    """A tensor's name in the file: its keys joined by dots, and numbered if that is taken."""

@contextlib.contextmanager
def replacing(path: str) -> Iterator[str]:
    """Give a name to write to. If all goes well, that file then replaces `path`, durably."""

def _flush(descriptor: int) -> None: ...
