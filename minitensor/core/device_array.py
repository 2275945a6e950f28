"""DeviceArray: what a tensor on a GPU holds in place of a NumPy array."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.spec import Array, Spec, strided

_NOWHERE = 1 << 62  # an address that no process has


class DeviceArray:
    """A strided window on device memory. The host can describe it, but never read it."""

    __slots__ = ("address", "owner", "spec", "writeable")

    address: int
    spec: Spec
    owner: object  # the memory stays allocated while this lives
    writeable: bool

    def __init__(self, address: int, spec: Spec, owner: object, writeable: bool = True) -> None:
        self.address, self.spec, self.owner, self.writeable = address, spec, owner, writeable

    @property
    def flags(self) -> Self:
        """So that `array.flags.writeable` serves both kinds of array."""
        return self

    def is_aligned(self, count: int) -> bool:
        """Whether `count` elements at a time can be read in one access."""
        return self.address % (count * self.spec.dtype.itemsize) == 0

    def outline(self, address: int) -> Array:
        """A NumPy array of this layout at some address. Its elements must never be touched."""
        spec = self.spec
        interface = {
            "shape": spec.shape,
            "strides": spec.strides,
            "typestr": f"|V{spec.dtype.itemsize}",
            "data": (address, not self.writeable),
            "version": 3,
        }
        holder = SimpleNamespace(__array_interface__=interface, owner=self.owner)
        return np.asarray(holder).view(spec.dtype._numpy).view(_Outline)

    def window(self, view: Callable[[Array], Array], dtype: DType | None = None) -> DeviceArray:
        """The view that a function would make of a NumPy array with this layout."""
        made = view(self.outline(_NOWHERE))
        spec = strided(made.shape, made.strides, dtype or self.spec.dtype, self.spec.device)
        moved = made.ctypes.data - _NOWHERE if spec.size else 0
        return DeviceArray(self.address + moved, spec, self.owner, made.flags.writeable)


class _Outline(np.ndarray[Any, np.dtype[Any]]):
    def __repr__(self) -> str:  # a debugger may ask
        return f"<outline of shape {self.shape}>"

    __str__ = __repr__


def window_of(array: Any, view: Callable[[Array], Array], dtype: DType) -> tuple[Any, Spec]:
    """A view, and its spec, of either kind of array."""
    if type(array) is DeviceArray:
        made = array.window(view, dtype)
        return made, made.spec
    data = view(array)
    return data, strided(data.shape, data.strides, dtype)


def address_of(array: Any) -> int:
    """Where either kind of array begins."""
    return int(array.address if type(array) is DeviceArray else array.ctypes.data)


def root_of(array: Any) -> Any:
    """An object that all views of an array share, and that lives as long as any of them."""
    if type(array) is DeviceArray:
        while type(array) is DeviceArray:
            array = array.owner
        return array
    while True:
        base = array.base
        # Between an array and what `as_strided` makes of it, NumPy puts an object of its own.
        base = base if isinstance(base, np.ndarray) else getattr(base, "base", None)
        if not isinstance(base, np.ndarray):
            return array
        array = base


def window_at(array: Any, offset: int, spec: Spec) -> Any:
    """An array of any layout that begins some bytes from another's start. It is its own root."""
    address = address_of(array) + offset
    made = DeviceArray(address, spec, _Holder(array), array.flags.writeable)
    return made.outline(address).view(np.ndarray) if spec.device is CPU else made


class _Holder:
    held: object

    def __init__(self, held: object) -> None:
        self.held = held


def may_overlap(a: Any, b: Any) -> bool:
    """Whether two arrays of either kind may share memory."""
    places = [x.spec.device if type(x) is DeviceArray else CPU for x in (a, b)]
    if places[0] is not places[1]:
        return False
    if places[0] is not CPU:
        a, b = a.outline(a.address or _NOWHERE), b.outline(b.address or _NOWHERE)
    return bool(np.may_share_memory(a, b))  # which compares bounds, and reads nothing
