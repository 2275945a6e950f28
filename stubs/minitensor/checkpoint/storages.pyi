# Made from the source by tools/make_stubs.py.
"""Tensors as PyTorch pickles them: windows on storages, whose bytes lie elsewhere in the file."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias
from minitensor.core.devices import Device
from minitensor.core.op import View
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

Restore: TypeAlias = Callable[[Tensor, bool, bool], Tensor]

@dataclasses.dataclass(frozen=True)
class _Element:
    """A dtype, or the class of a storage of it."""

    name: str

    @property
    def size(self) -> int: ...

@dataclasses.dataclass(frozen=True)
class _Storage:
    """Some of the bytes that the file holds under `key`."""

    key: str
    element: _Element
    start: int
    stop: int

@dataclasses.dataclass(frozen=True)
class _Pending:
    """A tensor that is known to lie within its storage, whose bytes have yet to be read."""

    key: str
    element: _Element
    window: Strided
    signs: tuple[bool, bool]
    requires_grad: bool = ...
    is_parameter: bool = ...

class Strided(View):
    """A window on a vector, in elements. It is only ever taken of a tensor with no history."""

    offset: int
    shape: Shape
    strides: Shape

    def view(self, array: Array) -> Array: ...

def _counts(values: Any) -> Shape: ...
def _tensor(
    place: tuple[Any, ...], element: _Element | None = None, flags: dict[str, object] | None = None
) -> _Pending: ...
def _parameter(data: object, requires_grad: object = True, *unused: object) -> _Pending: ...
def _device(kind: str, index: int | None = None) -> str: ...
def _with_attributes(rebuild: Any, kind: object, arguments: Any, state: object) -> object: ...

_NAMES: dict[str, object] = ...

class Contents:
    """The main pickle of a file, and the storages that it refers to."""

    storages: dict[str, tuple[int, int]]

    def __init__(self, file: Any, size: int) -> None: ...
    def _refer(self, reference: Any) -> _Storage: ...
    def resolve(
        self,
        read: Callable[[str], Array],
        big_endian: bool,
        device: Device,
        restore: Restore | None = None,
    ) -> Any:
        """The saved object. `read` gives a storage's bytes, and is called once for each."""

def _vector(data: Array, element: _Element, big_endian: bool) -> Tensor: ...
def _signed(vector: Tensor, conjugate: bool, negative: bool) -> Tensor: ...
