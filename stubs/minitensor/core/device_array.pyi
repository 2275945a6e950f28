# Made from the source by tools/make_stubs.py.
"""DeviceArray: what a tensor on a GPU holds in place of a NumPy array."""

from collections.abc import Callable
from typing import Any, Self
import numpy as np
from minitensor.core.dtypes import DType
from minitensor.core.spec import Array, Spec

class DeviceArray:
    """A strided window on device memory. The host can describe it, but never read it."""

    __slots__ = ("address", "owner", "spec", "writeable")
    address: int
    spec: Spec
    owner: object
    writeable: bool

    def __init__(self, address: int, spec: Spec, owner: object, writeable: bool = True) -> None: ...
    @property
    def flags(self) -> Self:
        """So that `array.flags.writeable` serves both kinds of array."""

    def is_aligned(self, count: int) -> bool:
        """Whether `count` elements at a time can be read in one access."""

    def outline(self, address: int) -> Array:
        """A NumPy array of this layout at some address. Its elements must never be touched."""

    def window(self, view: Callable[[Array], Array], dtype: DType | None = None) -> DeviceArray:
        """The view that a function would make of a NumPy array with this layout."""

class _Outline(np.ndarray[Any, np.dtype[Any]]):
    def __repr__(self) -> str: ...
    __str__ = __repr__

def window_of(array: Any, view: Callable[[Array], Array], dtype: DType) -> tuple[Any, Spec]:
    """A view, and its spec, of either kind of array."""

def address_of(array: Any) -> int:
    """Where either kind of array begins."""

def root_of(array: Any) -> Any:
    """An object that all views of an array share, and that lives as long as any of them."""

def window_at(array: Any, offset: int, spec: Spec) -> Any:
    """An array of any layout that begins some bytes from another's start. It is its own root."""

class _Holder:
    held: object

    def __init__(self, held: object) -> None: ...

def may_overlap(a: Any, b: Any) -> bool:
    """Whether two arrays of either kind may share memory."""
