"""Devices: where a tensor's memory lies."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from minitensor.core.errors import DeviceError

if TYPE_CHECKING:
    from minitensor.core.device_array import DeviceArray
    from minitensor.core.spec import Spec


class Device:
    """A place for tensors, named "cpu", "cuda" or "cuda:N". It compares equal to its name."""

    __slots__ = ("_name", "index", "type")

    type: str
    index: int | None
    _name: str

    def __init__(self, name: DeviceLike) -> None:
        name = name._name if isinstance(name, Device) else name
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
"""What a `device` argument takes: a Device, or its name."""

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
        device = Device(str(device))  # the one that is kept is in no caller's hands
        cuda_runtime().driver_of(device)  # raises if it cannot be used, saying why
    return _usable.setdefault(device, device)


class Memory(Protocol):
    """The bytes that a GPU's tensors hold now and held at most, and those kept for reuse too."""

    peak: int
    reserved: int

    def allocated(self) -> int: ...


class Gpu(Protocol):
    """One GPU. `wait` returns when its work is done; `synchronize` also raises what that met."""

    name: str
    stream: int  # on which our work runs

    @property
    def pool(self) -> Memory: ...
    def memory_info(self) -> tuple[int, int]: ...
    def wait(self) -> None: ...
    def synchronize(self) -> None: ...
    def hand_over(self, stream: int | None) -> None: ...


class CudaRuntime(Protocol):
    """All that the core asks of CUDA. `machinery/cuda/runtime.py` provides it."""

    def device_count(self) -> int: ...
    def driver_of(self, device: Device) -> Gpu: ...
    def allocator(self, spec: Spec) -> Callable[[], Any]: ...
    def from_interface(self, source: Any) -> DeviceArray: ...


_cuda: CudaRuntime


def register_cuda(runtime: CudaRuntime) -> None:
    """`minitensor.cuda` calls this as it is imported."""
    global _cuda
    _cuda = runtime


def cuda_runtime() -> CudaRuntime:
    """The runtime that was registered."""
    return _cuda
