# Made from the source by tools/make_stubs.py.
"""DLPack in both directions, by way of NumPy's implementation.

NumPy knows neither bfloat16 nor GPUs. So such data passes through it, unread, as uint16 or as host
memory, and the label in the capsule is rewritten on the way.
"""

import ctypes
from typing import Any
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import Device
from minitensor.core.spec import Array

CUDA: int = ...

class _TensorHead(ctypes.Structure):
    """DLTensor, as far as its type."""

class _VersionedHead(ctypes.Structure):
    """DLManagedTensorVersioned, as far as its tensor's type."""

def export(array: Array, **options: Any) -> Any:
    """A capsule over the array's memory; the options are those of `__dlpack__`."""

def of_a_copy(capsule: Any) -> Any:
    """The capsule, which now says that its memory is a copy, if its version can."""

def export_from_device(
    array: DeviceArray, stream: int | None, max_version: Any, writable: bool = True
) -> Any:
    """A capsule over device memory, which is ready for use on the consumer's stream."""

def stream_of(device: Device) -> int:
    """The stream that has all our work on a GPU so far, for a consumer to keep order with."""

def _capsule(array: Array, options: dict[str, Any]) -> Any: ...
def consume(producer: Any, copy: bool | None) -> Array | DeviceArray:
    """An array over the memory of any object that has `__dlpack__`."""

class _Relay:
    """A producer that passes on another's capsule, relabelled as something that NumPy takes."""

    producer: Any
    gpu: Device | None
    is_bfloat16: bool = ...

    def __init__(self, producer: Any) -> None: ...
    def __dlpack__(self, /, **options: Any) -> Any: ...

def _head(capsule: Any) -> Any: ...
def _managed(capsule: Any) -> Any: ...
def _capsule_functions() -> tuple[Any, Any]: ...
