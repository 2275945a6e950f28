"""The two kinds of file that `torch.save` writes: a zip archive, and pickles followed by data."""

from __future__ import annotations

import io
import os
import struct
import zipfile
import zlib
from typing import IO, Any

import numpy as np

from minitensor.checkpoint.storages import Contents, Restore
from minitensor.checkpoint.unpickling import unpickle
from minitensor.core.devices import Device
from minitensor.core.errors import CheckpointError
from minitensor.core.spec import Array

_PIECE = 1 << 20  # bytes
# What zipfile raises for a damaged archive.
_ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError),
    *(RuntimeError, ValueError, OverflowError),
)


def read_zip(file: IO[bytes], device: Device, restore: Restore | None) -> Any:
    """The object in an archive, as PyTorch has written since version 1.6."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _Archive(archive, os.fstat(file.fileno()).st_size).read(device, restore)
    except CheckpointError:
        raise
    except _ZIP_ERRORS as error:
        raise CheckpointError(
            f"it is a zip archive that is truncated or damaged ({error!s:.200})"
        ) from None


class _Archive:
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive, self._size = archive, size
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        pickles = [name for name in names if name.rpartition("/")[2] == "data.pkl"]
        if names and all(name.endswith(".npy") for name in names):
            raise CheckpointError(
                "it holds NumPy's arrays; read it with "
                "{name: mt.tensor(x) for name, x in numpy.load(path).items()}"
            )
        if len(pickles) != 1:
            raise CheckpointError(
                f"it is a zip archive, but not one from torch.save: it holds {names[:3]!r:.200}; "
                "unpack it"
            )
        self._folder = pickles[0].removesuffix("data.pkl")
        if self._folder + "constants.pkl" in names:
            raise CheckpointError(
                "it is a TorchScript program; in PyTorch, save its state_dict() with torch.save"
            )
        # torch.save does not compress, but a file that was packed again should still open.
        claimed = sum(entry.file_size for entry in archive.infolist())
        if claimed > 4 * size + _PIECE:
            raise CheckpointError(
                f"it is damaged, or compressed too far: its {size:,} bytes claim to hold "
                f"{claimed:,}; pack it again with no compression"
            )

    def read(self, device: Device, restore: Restore | None) -> Any:
        pickled = self._record("data.pkl").tobytes()
        contents = Contents(io.BytesIO(pickled), len(pickled))
        order = b"little"
        if self._folder + "byteorder" in self._archive.namelist():
            order = self._record("byteorder").tobytes()
        if order not in (b"little", b"big"):
            raise CheckpointError(f"its byte order is damaged: {order[:20]!r}")
        return contents.resolve(
            lambda key: self._record(f"data/{key}", contents.storages[key][1]),
            order == b"big",
            device,
            restore,
        )

    def _record(self, name: str, expected: int | None = None) -> Array:
        try:
            entry = self._archive.getinfo(self._folder + name)
        except KeyError:
            raise CheckpointError(f"its record {name!r:.60} is missing") from None
        if expected not in (None, entry.file_size):
            raise CheckpointError(
                f"its record {name!r:.60} has {entry.file_size:,} bytes, not {expected:,}"
            )
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CheckpointError(f"its record {name!r:.60} is compressed in an unusual way")
        if not 0 <= entry.header_offset < self._size:
            raise CheckpointError(f"its record {name!r:.60} lies outside the file")
        if getattr(entry, "CRC", None) == 0:  # PyTorch can be told not to work them out
            del entry.CRC
        try:
            with self._archive.open(entry) as record:
                return _read_exactly(record, entry.file_size)
        except _ZIP_ERRORS as error:
            raise CheckpointError(f"its record {name!r:.60} is damaged ({error!s:.200})") from None


def read_legacy(file: IO[bytes], device: Device, restore: Restore | None) -> Any:
    """The object in a file of the older kind, which has no checksums."""
    size = os.fstat(file.fileno()).st_size
    _, version, _ = (unpickle(file, size, {}) for _ in range(3))  # and a signature, and C's sizes
    if version != 1001:
        raise CheckpointError("its version of PyTorch's older format is damaged")
    contents, keys = Contents(file, size), unpickle(file, size, {})
    if type(keys) is not list or not all(isinstance(key, str | int) for key in keys):
        raise CheckpointError("its list of storages is damaged")
    if len(keys) != len(contents.storages) or set(map(str, keys)) != contents.storages.keys():
        raise CheckpointError("its list of storages is not that of its tensors")
    expected = file.tell() + sum(8 + length for _, length in contents.storages.values())
    if expected != size:
        fault = "is truncated" if size < expected else "has extra bytes at its end"
        raise CheckpointError(f"it {fault}: it describes {expected:,} bytes, but has {size:,}")
    starts = {}
    for key in map(str, keys):
        count, length = contents.storages[key]
        if int.from_bytes(file.read(8), "little") != count:
            raise CheckpointError(f"its storage {key!r:.40} is given two sizes")
        starts[key] = file.tell()
        file.seek(length, os.SEEK_CUR)

    def read(key: str) -> Array:
        file.seek(starts[key])
        return _read_exactly(file, contents.storages[key][1])

    return contents.resolve(read, False, device, restore)  # little-endian, whoever wrote it


def _read_exactly(file: IO[bytes], length: int) -> Array:
    data = np.empty(length, np.uint8)
    for start in range(0, length, _PIECE):
        piece = data[start : start + _PIECE]
        found = file.read(len(piece))
        if len(found) < len(piece):
            raise CheckpointError("it ends too soon")
        piece[:] = np.frombuffer(found, np.uint8)
    return data
