# Made from the source by tools/make_stubs.py.
"""Reading a safetensors file into memory of our own, trusting nothing in it."""

import functools
from collections.abc import Callable
from typing import Any, BinaryIO
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

def read(raw: BinaryIO, finish: Callable[[Tensor], Any]) -> Any:
    """What an open file holds, with `finish` applied to each tensor as soon as it is read."""

class _Reader:
    def __init__(self, file: Any, raw: BinaryIO, finish: Callable[[Tensor], Any]) -> None: ...
    def contents(self) -> Any: ...
    def _plain(self, name: str) -> Any: ...
    def _described(self, entry: object) -> Any: ...
    def _array(self, name: str) -> Array: ...
    @functools.cached_property
    def _starts(self) -> dict[str, int]:
        """Where each tensor lies in the file. The library has checked the header by now."""

    def _tensor(self, name: str, array: Array) -> Any: ...

def _check_shape(name: str, shape: Shape, itemsize: int) -> None: ...
def _structure(metadata: dict[str, str]) -> Any: ...
def _verified(name: str, array: Array, dtype: str, shape: list[Any], crc: int) -> Array:
    """An array that is what the structure says it is, with complex128 put together again."""
