"""`load`: find out what a path holds, and hand it to the reader for that."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from minitensor.checkpoint import layout, native, shards
from minitensor.core.devices import Device, DeviceLike, as_device
from minitensor.core.errors import CheckpointError
from minitensor.core.loading import first_use

if TYPE_CHECKING:
    from minitensor.checkpoint.storages import Restore

_ZIP = b"PK\x03\x04"
# The number that PyTorch's older files start with, as pickle's protocols write it.
_LEGACY = 0x1950A86A20F9469CFC6C
_LEGACY_FORMS = _LEGACY.to_bytes(10, "little"), str(_LEGACY).encode()


def load(path: str | os.PathLike[str], *, device: DeviceLike | None = None) -> Any:
    """Read what `save` wrote, what `torch.save` wrote, or any safetensors file as a dict.

    `path` may also be the `.json` index of a model in shards, or a folder that holds a model.
    The tensors go to `device`, by default the CPU, and do not depend on the file afterwards.
    Nothing in the file is run. A file that is damaged or of another kind is a `CheckpointError`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "run.safetensors")
    ...     mt.save([mt.arange(2), (0.5, None)], path)
    ...     mt.load(path)
    [tensor([0, 1], shape=(2,), dtype=int64), (0.5, None)]
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"load: expected a path, got a {type(path).__name__}")
    target, name = as_device(device), os.fsdecode(path)
    try:
        if os.path.isdir(name):
            name = shards.model_in(name)
        if shards.is_index(name):
            return shards.read(name, lambda shard: read_file(shard, target))
        return read_file(name, target)
    except CheckpointError as error:
        raise CheckpointError(f"load: cannot read {name!r}: {error}") from None


def read_file(name: str, device: Device, restore: Restore | None = None) -> Any:
    with open(name, "rb") as file:  # so that a missing or forbidden file is the usual OSError
        start = file.read(32)
        file.seek(0)
        zipped = start.startswith(_ZIP)
        if layout.is_framed(start) or not (zipped or any(x in start for x in _LEGACY_FORMS)):
            return native.read(file, lambda x: x.to(device))
        with first_use():
            from minitensor.checkpoint import pytorch

        return (pytorch.read_zip if zipped else pytorch.read_legacy)(file, device, restore)
