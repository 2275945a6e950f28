# Made from the source by tools/make_stubs.py.
"""The array API's inspection interface."""

from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType

class NamespaceInfo:
    """What this namespace supports."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard that are here."""

    def default_device(self) -> Device:
        """Where new tensors lie."""

    def devices(self) -> tuple[Device, ...]:
        """The devices that can be used."""

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtypes that Python values get."""

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name, or those of a kind. It has no half-precision ones."""

def __array_namespace_info__() -> NamespaceInfo:
    """The namespace's capabilities, devices and dtypes."""
