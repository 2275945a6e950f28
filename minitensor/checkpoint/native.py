"""Reading a safetensors file into memory of our own, trusting nothing in it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from minitensor.checkpoint import layout, tree
from minitensor.checkpoint.diagnosis import diagnose
from minitensor.core import convert, dtypes
from minitensor.core.errors import CheckpointError, ShapeError
from minitensor.core.loading import first_use
from minitensor.core.shapes import Shape, check_shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor


def read(raw: BinaryIO, finish: Callable[[Tensor], Any]) -> Any:
    """What an open file holds, with `finish` applied to each tensor as soon as it is read."""
    with first_use():
        import safetensors

    try:
        # Not mapped: that would count twice in memory, and crash if the file were cut short.
        opener: Any = safetensors.safe_open
        with opener(raw.name, framework="np", backend="pread") as file:
            return _Reader(file, raw, finish).contents()
    except safetensors.SafetensorError as error:
        raw.seek(0)
        cause = diagnose(raw) or f"its safetensors header is damaged ({error!s:.200})"
    raise CheckpointError(cause)


class _Reader:
    def __init__(self, file: Any, raw: BinaryIO, finish: Callable[[Tensor], Any]) -> None:
        self._file, self._raw, self._finish = file, raw, finish
        self._unread = set(file.keys())

    def contents(self) -> Any:
        metadata = self._file.metadata() or {}
        if not metadata.keys() & {layout.VERSION_KEY, layout.TREE_KEY, layout.CHECKSUM_KEY}:
            return {name: self._plain(name) for name in self._file.offset_keys()}
        result = tree.decode(_structure(metadata), self._described)
        if self._unread:
            raise CheckpointError(
                f"its structure has no place for the tensors {sorted(self._unread)!r:.200}"
            )
        return result

    def _plain(self, name: str) -> Any:
        array = self._array(name)
        # With no checksum to vouch for it, True must be NumPy's 1 or Pillow's 255, which is -1.
        signed = array.view("i1") if array.dtype == bool else np.zeros(0)
        if signed.min(initial=0) < -1 or signed.max(initial=0) > 1:
            raise CheckpointError(f"the tensor {name!r:.200} is damaged: a bool is neither 0 nor 1")
        return self._tensor(name, array)

    def _described(self, entry: object) -> Any:
        match entry:
            case {"name": str(name), "dtype": str(dtype), "shape": list(shape), "crc32": int(crc)}:
                if name not in self._unread:
                    raise CheckpointError(f"the tensor {name!r:.200} is missing, or is used twice")
                self._unread.remove(name)
                return self._tensor(name, _verified(name, self._array(name), dtype, shape, crc))
        raise CheckpointError("its structure is damaged: a tensor's entry is incomplete")

    def _array(self, name: str) -> Array:
        described = self._file.get_slice(name)
        code, shape = described.get_dtype(), tuple(described.get_shape())
        if code not in layout.DTYPES and code not in layout.FLOAT8:
            raise CheckpointError(
                f"the tensor {name!r:.200} is {code}, a dtype that minitensor lacks"
            )
        dtype = dtypes.BY_NAME[layout.DTYPES.get(code, "float32")]
        if code == "F64" and shape[-1:] == (2,):  # as complex128 is stored, with one more axis
            _check_shape(name, shape[:-1], 16)
        else:
            _check_shape(name, shape, dtype.itemsize)
        if code in layout.FLOAT8:  # which the library cannot give to NumPy
            self._raw.seek(self._starts[name])
            data = np.frombuffer(self._raw.read(math.prod(shape)), np.uint8)
            return layout.widened(data, layout.FLOAT8[code]).reshape(shape)
        # First, since this teaches NumPy bfloat16, which the library asks for by name.
        numpy_dtype = dtype._numpy
        array: Array = self._file.get_tensor(name).view(numpy_dtype)
        return array

    @functools.cached_property
    def _starts(self) -> dict[str, int]:
        """Where each tensor lies in the file. The library has checked the header by now."""
        with first_use():
            import json

        self._raw.seek(0)
        length = int.from_bytes(self._raw.read(8), "little")
        header = json.loads(self._raw.read(length))
        try:
            return {x: 8 + length + header[x]["data_offsets"][0] for x in self._file.offset_keys()}
        except TypeError:
            raise CheckpointError("its safetensors header is damaged") from None

    def _tensor(self, name: str, array: Array) -> Any:
        _check_shape(name, array.shape, array.itemsize)
        if array.dtype == bool:
            np.minimum(array.view("u1"), 1, out=array.view("u1"))
        return self._finish(convert.from_data("load", array, None, copy=None))


def _check_shape(name: str, shape: Shape, itemsize: int) -> None:
    try:
        check_shape(shape, itemsize)
    except ShapeError as error:
        raise CheckpointError(f"the tensor {name!r:.200} is impossible: {error!s:.200}") from None


def _structure(metadata: dict[str, str]) -> Any:
    with first_use():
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
