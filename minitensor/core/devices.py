"""Devices: where a tensor's memory lies."""

from __future__ import annotations

import importlib
import re
from typing import Any, TypeAlias

from minitensor.core.errors import DeviceError
from minitensor.core.loading import lock


class Device:
    """A place for tensors, named "cpu", "cuda" or "cuda:N". It compares equal to its name."""

    __slots__ = ("_name", "index", "type")

    type: str
    index: int | None
    _name: str

    def __init__(self, name: str) -> None:
        match = re.fullmatch(r"cpu|cuda(?::(\d+))?", name) if isinstance(name, str) else None
        if match is None:
            raise DeviceError(f"{name!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
        self.type = name.partition(":")[0]
        self.index = None if name == "cpu" else int(match[1] or 0)
        self._name = self.type if self.index is None else f"{self.type}:{self.index}"

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Device | str):
            return NotImplemented
        return str(self) == ("cuda:0" if str(other) == "cuda" else str(other))

    def __hash__(self) -> int:
        return hash(self._name)

    def __reduce__(self) -> tuple[object, ...]:
        return Device, (str(self),)


DeviceLike: TypeAlias = Device | str

CPU: Device = Device("cpu")
_usable: dict[Device, Device] = {}  # one object for each, so that `is` compares them


def as_device(value: DeviceLike | None) -> Device:
    """The usable device that a `device` argument stands for; None is the CPU."""
    if value is None or value is CPU:
        return CPU
    device = value if isinstance(value, Device) else Device(value)
    if device.type == "cpu":
        return CPU
    if device not in _usable:
        cuda_runtime().driver_of(device)  # raises if it cannot be used, saying why
    return _usable.setdefault(device, device)


def cuda_runtime() -> Any:
    """The CUDA back end's `runtime` module. Like all back ends it loads on first use."""
    with lock:
        return importlib.import_module("minitensor.backends.cuda.runtime")
