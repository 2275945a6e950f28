"""`torch.device`. One of any kind can be named; using one that is not here is the error."""

from __future__ import annotations

import re
from typing import Any

from minitensor.core.devices import CPU, Device
from minitensor.core.errors import DeviceError
from minitensor.torch.door.arguments import device_of
from minitensor.torch.door.classes import extends
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import constants, function

_NAME = re.compile(r"(cpu|cuda|mps|meta|xpu|xla|hpu|mtia)(?::(\d+))?")


@extends(Device)
class _Device:
    def __init__(self: Any, type: Any, index: int | None = None) -> None:
        name = f"{device_of(type)}" + ("" if index is None else f":{index}")
        match = _NAME.fullmatch(name)
        if match is None:
            raise DeviceError(f"{name!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
        self.type, self.index, self._name = match[1], match[2] and int(match[2]), name

    def __repr__(self: Any) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __enter__(self) -> Any:
        set_default_device(self)
        return self

    def __exit__(self, *exception: object) -> None:
        pass


@function
def set_default_device(device: Any) -> None:
    """New tensors lie on the CPU, so any other default is refused."""
    if device is not None and Device(device).type != "cpu":
        raise NotImplementedError(lacks("default device but the CPU; pass device= or call to()"))


@function
def get_default_device() -> Device:
    """The CPU."""
    return CPU


constants({"device": Device})
