"""`load`: read a safetensors file into memory of our own, trusting nothing in it."""

from __future__ import annotations

import os
from typing import Any

from minitensor.checkpoint import layout, tree
from minitensor.checkpoint.diagnosis import diagnose
from minitensor.core import convert, dtypes
from minitensor.core.devices import Device, DeviceLike, as_device
from minitensor.core.errors import CheckpointError, ShapeError
from minitensor.core.loading import lock
from minitensor.core.shapes import check_shape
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
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"load: expected a path, got a {type(path).__name__}")
    target, name = as_device(device), os.fsdecode(path)
    with lock:
        import safetensors

    with open(name, "rb") as raw:  # so that a missing or forbidden file is the usual OSError
        try:
            # Not mapped: that would count twice in memory, and crash if the file were cut short.
            opener: Any = safetensors.safe_open
            with opener(name, framework="np", backend="pread") as file:
                return _contents(file, target)
        except safetensors.SafetensorError as error:
            cause = diagnose(raw) or f"its safetensors header is damaged ({error!s:.200})"
        except CheckpointError as error:
            cause = str(error)
    raise CheckpointError(f"load: cannot read {name!r}: {cause}")


def _contents(file: Any, device: Device) -> Any:
    metadata = file.metadata() or {}
    if not metadata.keys() & {layout.VERSION_KEY, layout.TREE_KEY, layout.CHECKSUM_KEY}:
        return {name: _tensor(_array(file, name), device) for name in file.offset_keys()}
    unread = set(file.keys())

    def fetch(entry: object) -> Tensor:
        match entry:
            case {"name": str(name), "dtype": str(dtype), "shape": list(shape), "crc32": int(crc)}:
                if name not in unread:
                    raise CheckpointError(f"the tensor {name!r:.200} is missing, or is used twice")
                unread.remove(name)
                return _tensor(_verified(name, _array(file, name), dtype, shape, crc), device)
        raise CheckpointError("its structure is damaged: a tensor's entry is incomplete")

    result = tree.decode(_structure(metadata), fetch)
    if unread:
        raise CheckpointError(f"its structure has no place for the tensors {sorted(unread)!r:.200}")
    return result


def _structure(metadata: dict[str, str]) -> Any:
    with lock:
        import json

    version = metadata.get(layout.VERSION_KEY, "")
    if version != str(layout.VERSION):
        if version.isascii() and version.isdigit() and not version.startswith("0"):
            raise CheckpointError(
                f"it has format version {version:.20}, and this minitensor reads only up to "
                f"version {layout.VERSION}; upgrade minitensor"
            )
        raise CheckpointError(f"its format version is damaged: {version!r:.40}")
    text = metadata.get(layout.TREE_KEY, "")
    if metadata.get(layout.CHECKSUM_KEY) != str(layout.checksum(text)):
        raise CheckpointError("its structure is damaged: the checksum does not match")
    try:
        return json.loads(text)
    except RecursionError:
        raise tree.too_deep() from None
    except ValueError as error:
        raise CheckpointError(f"its structure is damaged: {error}") from None


def _array(file: Any, name: str) -> Array:
    described = file.get_slice(name)
    code, shape = described.get_dtype(), tuple(described.get_shape())
    if code not in layout.DTYPES:
        raise CheckpointError(f"the tensor {name!r:.200} is {code}, a dtype that minitensor lacks")
    dtype = dtypes.BY_NAME[layout.DTYPES[code]]
    try:
        # A complex128 tensor of the most axes is stored with one more.
        check_shape(
            shape[:-1] if code == "F64" and shape[-1:] == (2,) else shape, 2 * dtype.itemsize
        )
    except ShapeError as error:
        raise CheckpointError(f"the tensor {name!r:.200} is impossible: {error!s:.200}") from None
    numpy_dtype = dtype._numpy  # this teaches NumPy bfloat16, which the library asks it for by name
    array: Array = file.get_tensor(name).view(numpy_dtype)
    if dtype is dtypes.bool_ and array.view("u1").max(initial=0) > 1:
        raise CheckpointError(f"the tensor {name!r:.200} is damaged: a bool is neither 0 nor 1")
    return array


def _verified(name: str, array: Array, dtype: str, shape: list[Any], crc: int) -> Array:
    """An array that is what the structure says it is, with complex128 put together again."""
    if dtype == "complex128" and array.dtype == "f8" and array.shape[-1:] == (2,):
        array = array.reshape(-1).view("c16").reshape(array.shape[:-1])
    if (array.dtype.name, list(array.shape)) != (dtype, shape):
        raise CheckpointError(
            f"the tensor {name!r:.200} is damaged: its dtype or shape has changed"
        )
    if layout.checksum(array) != crc:
        raise CheckpointError(f"the tensor {name!r:.200} is damaged: its checksum does not match")
    return array


def _tensor(array: Array, device: Device) -> Tensor:
    try:
        check_shape(array.shape)
    except ShapeError as error:
        raise CheckpointError(f"a tensor is impossible: {error}") from None
    return convert.from_data("load", array, None, copy=None).to(device)
