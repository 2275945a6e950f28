# Made from the source by tools/make_stubs.py.
"""`load`: read a safetensors file into memory of our own, trusting nothing in it."""

import os
from typing import Any
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

def load(path: str | os.PathLike[str], *, device: DeviceLike | None = None) -> Any:
    """Read what `save` wrote, or any other safetensors file as a dict of tensors.

    The tensors go to `device`, by default the CPU, and do not depend on the file afterwards.
    Nothing in the file is run. A file that is damaged or of another kind is a `CheckpointError`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "run.safetensors")
    ...     mt.save([mt.arange(2), (0.5, None)], path)
    ...     mt.load(path)
    [tensor([0, 1], shape=(2,), dtype=int64), (0.5, None)]
    """

def _contents(file: Any, device: Device) -> Any: ...
def _structure(metadata: dict[str, str]) -> Any: ...
def _array(file: Any, name: str) -> Array: ...
def _verified(name: str, array: Array, dtype: str, shape: list[Any], crc: int) -> Array:
    """An array that is what the structure says it is, with complex128 put together again."""

def _tensor(array: Array, device: Device) -> Tensor: ...
