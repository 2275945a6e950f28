"""`torch.save` and `torch.load`, in PyTorch's own format."""

from __future__ import annotations

import contextlib
import os
import pickle
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import minitensor as mt
from minitensor.checkpoint.reading import read_file
from minitensor.checkpoint.writing import replacing
from minitensor.core import errors
from minitensor.core.devices import as_device
from minitensor.torch.door.importing import lacks
from minitensor.torch.serialization import _reading, _writing

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals"]
__all__ += ["save"]

_trusted: list[Any] = []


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
    if not isinstance(f, str | os.PathLike):
        _writing.write(obj, f, pickle_protocol)
        return
    with replacing(os.fsdecode(f)) as draft, open(draft, "wb") as file:
        _writing.write(obj, file, pickle_protocol)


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
    device = as_device(_place(map_location))
    with as_file(f) as path:
        if (weights_only is False or _trusted) and zipfile.is_zipfile(path):
            return _reading.read(path, device, None if weights_only is False else _trusted)
        try:
            return read_file(path, device, _reading.restored)
        except errors.CheckpointError as error:
            raise UnsafeFileError(
                f"torch.load: minitensor cannot read {f!r:.200}: {error}. To load objects from a "
                "file that you trust, pass weights_only=False"
            ) from None


def _place(map_location: Any) -> Any:
    """The one device that all the tensors go to."""
    if callable(map_location):  # as in `lambda storage, location: storage`
        return map_location(mt.empty(0, device="cpu"), "cpu").device
    if not isinstance(map_location, dict):
        return map_location
    if len(places := set(map_location.values())) != 1:
        raise NotImplementedError(lacks("map_location with several destinations"))
    return places.pop()


@contextlib.contextmanager
def as_file(source: Any) -> Iterator[str]:
    """A path as it is, or that of a temporary copy of what is left to read in an open file."""
    if isinstance(source, str | os.PathLike):
        yield os.fsdecode(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "copy"), "wb") as copy:
            shutil.copyfileobj(source, copy)
        yield copy.name


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let `load` call these classes and functions. A pair gives one a name."""
    _trusted.extend(safe_globals)


def get_safe_globals() -> list[Any]:
    """What has been added."""
    return list(_trusted)


def clear_safe_globals() -> None:
    """Forget what has been added."""
    _trusted.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """`add_safe_globals`, for a block."""
    before = get_safe_globals()
    add_safe_globals(safe_globals)
    try:
        yield
    finally:
        _trusted[:] = before
