# Made from the source by tools/make_stubs.py.
"""The two kinds of file that `torch.save` writes: a zip archive, and pickles followed by data."""

import zipfile
from typing import IO, Any
from minitensor.checkpoint.storages import Restore
from minitensor.core.devices import Device
from minitensor.core.spec import Array

def read_zip(file: IO[bytes], device: Device, restore: Restore | None) -> Any:
    """The object in an archive, as PyTorch has written since version 1.6."""

class _Archive:
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None: ...
    def read(self, device: Device, restore: Restore | None) -> Any: ...
    def _record(self, name: str, expected: int | None = None) -> Array: ...

def read_legacy(file: IO[bytes], device: Device, restore: Restore | None) -> Any:
    """The object in a file of the older kind, which has no checksums."""

def _read_exactly(file: IO[bytes], length: int) -> Array: ...
