"""`save`: write beside the target, flush to the disk, and then take the target's place."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator, Mapping
from typing import Any

from minitensor.checkpoint import layout, native, tree
from minitensor.core import dtypes
from minitensor.core.errors import CheckpointError
from minitensor.core.loading import first_use
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor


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
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"save: expected save(obj, path), but the path is a {type(path).__name__}")
    with first_use():
        import json

        import safetensors

    arrays: dict[str, Array] = {}  # the library is given only addresses, so these must stay alive

    def store(x: Tensor, place: tree.Path) -> object:
        array = x.detach().cpu().contiguous().numpy()
        if x.dtype is dtypes.bool_ and array.view("u1").max(initial=0) > 1:
            array = array.view("u1").astype(bool)  # Pillow's True is 255, and the format's is 1
        if x.dtype is dtypes.complex128:
            array = array.reshape(-1).view("f8").reshape(*x.shape, 2)
        name = _free_name(place, arrays)
        arrays[name] = array
        crc = layout.checksum(array)
        return {"name": name, "dtype": x.dtype.name, "shape": list(x.shape), "crc32": crc}

    structure = json.dumps(tree.encode(obj, store), separators=(",", ":"))
    metadata = {
        "format": "pt",  # accelerate and transformers refuse metadata that does not say
        layout.VERSION_KEY: str(layout.VERSION),
        layout.TREE_KEY: structure,
        layout.CHECKSUM_KEY: str(layout.checksum(structure)),
    }
    try:
        with replacing(os.fsdecode(path)) as draft:
            safetensors.serialize_file(tensor_specs(arrays), draft, metadata)
            _check_loads(draft)
    except safetensors.SafetensorError as error:
        if code := re.search(r"os error (\d+)", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1])), os.fspath(path)) from None
        raise CheckpointError(
            f"save: {error}. Names and plain values must fit in {layout.MAX_HEADER:,} bytes; "
            "keep bulk data in tensors"
        ) from None


def tensor_specs(arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Contiguous arrays as the safetensors library takes them. They must outlive the result."""
    with first_use():
        import safetensors

    return {
        name: safetensors.TensorSpec(
            dtype=x.dtype.name, shape=x.shape, data_ptr=x.ctypes.data, data_len=x.nbytes
        )
        for name, x in arrays.items()
    }


def _check_loads(draft: str) -> None:
    """Read the new file back, a tensor at a time, before it can take the place of a good one."""
    with open(draft, "rb") as file:
        try:
            native.read(file, lambda x: None)
        except CheckpointError as error:
            raise CheckpointError(
                f"save: nothing was saved, since the file would not load: {error}. If another "
                "thread writes to the tensors, save clones of them"
            ) from None


def _free_name(place: tree.Path, taken: dict[str, Array]) -> str:
    """A tensor's name in the file: its keys joined by dots, and numbered if that is taken."""
    wanted = ".".join(map(str, place)) if place else "tensor"
    name = wanted = wanted.encode(errors="backslashreplace").decode()
    number = 1
    while name in taken or name == "__metadata__":
        number += 1
        name = f"{wanted}#{number}"
    return name


@contextlib.contextmanager
def replacing(path: str) -> Iterator[str]:
    """Give a name to write to. If all goes well, that file then replaces `path`, durably."""
    with first_use():
        import tempfile

    target = os.path.realpath(path)  # a link stays a link
    folder, name = os.path.split(target)
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "There is no folder to save in", path)
    if os.path.isdir(target):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(errno.EINVAL, "Only a regular file can be replaced", path)
    # The library makes a temporary file of its own beside the one it is asked for. In a folder,
    # all that a killed process leaves is in one place, with a name that says what it is.
    with tempfile.TemporaryDirectory(".saving", f".{name[:40]}.", folder) as scratch:
        draft = os.path.join(scratch, "draft")
        # The library's file is private to its owner. This one shows what the umask allows.
        with open(draft, "x"):
            mode = stat.S_IMODE(os.stat(target if os.path.exists(target) else draft).st_mode)
        yield draft
        with open(draft, "r+b") as file:
            with contextlib.suppress(PermissionError):  # some file systems have no modes
                os.chmod(draft, mode)
            _flush(file.fileno())
        os.replace(draft, target)
    if os.name == "posix":  # the new name is durable only when its folder is
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # not every system can
                raise
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    with contextlib.suppress(ImportError, OSError):  # on macOS, fsync stops at the drive's cache
        import fcntl

        if command := getattr(fcntl, "F_FULLFSYNC", None):
            fcntl.fcntl(descriptor, command)
