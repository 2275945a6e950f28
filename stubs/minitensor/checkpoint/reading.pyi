# Made from the source by tools/make_stubs.py.
"""`load`: find out what a path holds, and hand it to the reader for that."""

import os
from typing import Any
from minitensor.core.devices import Device, DeviceLike
from minitensor.checkpoint.storages import Restore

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

def read_file(name: str, device: Device, restore: Restore | None = None) -> Any: ...
