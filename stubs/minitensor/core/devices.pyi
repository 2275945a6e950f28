# Made from the source by tools/make_stubs.py.
"""Devices: where a tensor's memory lies."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias
from minitensor.core.device_array import DeviceArray
from minitensor.core.spec import Spec

class Device:
    """A place for tensors, named "cpu", "cuda" or "cuda:N". It compares equal to its name."""

    __slots__ = ("_name", "index", "type")
    type: str
    index: int | None
    _name: str

    def __init__(self, name: DeviceLike) -> None: ...
    def __str__(self) -> str: ...
    def __repr__(self) -> str: ...
    def __eq__(self, other: object) -> bool: ...
    def __hash__(self) -> int: ...
    def __reduce__(self) -> tuple[object, ...]: ...

DeviceLike: TypeAlias = Device | str
"What a `device` argument takes: a Device, or its name."
CPU: Device = ...
_usable: dict[Device, Device] = ...

def as_device(value: DeviceLike | None) -> Device:
    """The usable device that a `device` argument stands for; None is the CPU."""

class Memory(Protocol):
    """The bytes that a GPU's tensors hold now and held at most, and those kept for reuse too."""

    peak: int
    reserved: int

    def allocated(self) -> int: ...

class Gpu(Protocol):
    """One GPU. `wait` returns when its work is done; `synchronize` also raises what that met."""

    name: str
    stream: int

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

def cuda_runtime() -> CudaRuntime:
    """The runtime that was registered."""
