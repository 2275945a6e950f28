# Made from the source by tools/make_stubs.py.
"""`torch.save` and `torch.load`, in PyTorch's own format."""

import contextlib
import pickle
from collections.abc import Iterable, Iterator
from typing import Any
from minitensor.core import errors

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals"]
_trusted: list[Any] = ...

class UnsafeFileError(pickle.UnpicklingError, errors.CheckpointError):
    """A file could not be read without running code from it, or is damaged."""

def save(
    obj: object,
    f: Any,
    pickle_module: Any = None,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write a file that PyTorch opens. One that is there is replaced only when all is written."""

def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Read a file. Only with `weights_only=False`, or for `safe_globals`, may it run code."""

def _place(map_location: Any) -> Any:
    """The one device that all the tensors go to."""

@contextlib.contextmanager
def as_file(source: Any) -> Iterator[str]:
    """A path as it is, or that of a temporary copy of what is left to read in an open file."""

def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let `load` call these classes and functions. A pair gives one a name."""

def get_safe_globals() -> list[Any]:
    """What has been added."""

def clear_safe_globals() -> None:
    """Forget what has been added."""

@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """`add_safe_globals`, for a block."""
