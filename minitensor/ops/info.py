"""The array API's inspection interface."""

from __future__ import annotations

from minitensor.core import dtypes as types
from minitensor.core.devices import CPU, Device, DeviceLike, as_device, cuda_runtime
from minitensor.core.dtypes import DType
from minitensor.core.shapes import MAX_AXES
from minitensor.ops.casting import isdtype


class NamespaceInfo:
    """What this namespace supports."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard that are here."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_AXES}

    def default_device(self) -> Device:
        """Where new tensors lie."""
        return CPU

    def devices(self) -> tuple[Device, ...]:
        """The devices that can be used."""
        return (CPU, *(as_device(f"cuda:{i}") for i in range(cuda_runtime().device_count())))

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtypes that Python values get."""
        as_device(device)
        return {
            "real floating": types.default_float(),
            "complex floating": types.complex_dtype(types.default_float()),
            "integral": types.int64,
            "indexing": types.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name, or those of a kind. It has no half-precision ones."""
        as_device(device)
        standard = sorted(types.ALL - types.HALF, key=lambda x: (x._kind, x.itemsize, x.name))
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The namespace's capabilities, devices and dtypes."""
    return NamespaceInfo()
