"""Devices: where a tensor's memory lies."""

from __future__ import annotations

import re
from typing import TypeAlias

from minitensor.core.errors import DeviceError


class Device:
    """A place for tensors, named "cpu", "cuda" or "cuda:N". It compares equal to its name."""

    __slots__ = ("index", "type")

    type: str
    index: int | None

    def __init__(self, name: str) -> None:
        match = re.fullmatch(r"cpu|cuda(?::(\d+))?", name) if isinstance(name, str) else None
        if match is None:
            raise DeviceError(f"{name!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
        self.type = name.partition(":")[0]
        self.index = None if name == "cpu" else int(match[1] or 0)

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Device | str):
            return NotImplemented
        return str(self) == ("cuda:0" if str(other) == "cuda" else str(other))

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Device, (str(self),)


DeviceLike: TypeAlias = Device | str

CPU: Device = Device("cpu")


def as_device(value: DeviceLike | None) -> Device:
    """The usable device that a `device` argument stands for; None is the CPU."""
    if value is None or value is CPU:
        return CPU
    device = value if isinstance(value, Device) else Device(value)
    if device.type != "cpu":
        raise DeviceError(f"{device} is not available: minitensor has kernels for 'cpu' only")
    return CPU
