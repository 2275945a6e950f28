"""DLPack in both directions, by way of NumPy's implementation.

NumPy knows neither bfloat16 nor GPUs. So such data passes through it, unread, as uint16 or as host
memory, and the label in the capsule is rewritten on the way.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import Device, as_device, cuda_runtime
from minitensor.core.spec import Array, strided

CUDA: int = 2  # DLDeviceType
_UNSIGNED, _BFLOAT = 1, 4  # DLDataTypeCode
_IS_COPIED = 2  # a flag: the memory is the consumer's alone


class _TensorHead(ctypes.Structure):
    """DLTensor, as far as its type."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


class _VersionedHead(ctypes.Structure):
    """DLManagedTensorVersioned, as far as its tensor's type."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _TensorHead),
    )


def export(array: Array, **options: Any) -> Any:
    """A capsule over the array's memory; the options are those of `__dlpack__`."""
    versioned = (options["max_version"] or (0,))[0] >= 1
    # Some consumers, PyTorch among them, abort the process on a negative stride. And before
    # version 1 there is no way to say that memory is read-only.
    if min(array.strides, default=0) < 0 or not (array.flags.writeable or versioned):
        if options["copy"] is False:
            raise BufferError("a reversed or read-only tensor needs a copy here, but copy=False")
        return of_a_copy(_capsule(array.copy(), {**options, "copy": None}))
    return _capsule(array, options)


def of_a_copy(capsule: Any) -> Any:
    """The capsule, which now says that its memory is a copy, if its version can."""
    managed = _managed(capsule)
    if isinstance(managed, _VersionedHead):
        managed.flags |= _IS_COPIED
    return capsule


def export_from_device(
    array: DeviceArray, stream: int | None, max_version: Any, writable: bool = True
) -> Any:
    """A capsule over device memory, which is ready for use on the consumer's stream."""
    device, array = array.spec.device, DeviceArray(array.address, array.spec, array, writable)
    cuda_runtime().driver_of(device).hand_over(stream)
    capsule = _capsule(array.outline(array.address or 256), {"max_version": max_version})
    _head(capsule).device[:] = CUDA, device.index
    return capsule


def stream_of(device: Device) -> int:
    """The stream that has all our work on a GPU so far, for a consumer to keep order with."""
    driver = cuda_runtime().driver_of(device)
    driver.hand_over(None)
    return driver.stream


def _capsule(array: Array, options: dict[str, Any]) -> Any:
    if dtypes.from_numpy(array.dtype) is not dtypes.bfloat16:
        return array.__dlpack__(**options)
    capsule = array.view(np.uint16).__dlpack__(**options)
    _head(capsule).code = _BFLOAT
    return capsule


def consume(producer: Any, copy: bool | None) -> Array | DeviceArray:
    """An array over the memory of any object that has `__dlpack__`."""
    relay = _Relay(producer)
    array = np.from_dlpack(relay, copy=None if relay.gpu is not None else copy)
    array = array.view(dtypes.bfloat16._numpy) if relay.is_bfloat16 else array
    if relay.gpu is None:
        return array
    spec = strided(array.shape, array.strides, dtypes.as_dtype(array.dtype), relay.gpu)
    if array.size and array.ctypes.data % array.itemsize:  # to read it would end the GPU's context
        raise BufferError(
            f"from_dlpack: the {spec.dtype} array on {relay.gpu} is not aligned to its "
            f"{array.itemsize} bytes; copy it first, in the library that it comes from"
        )
    # NumPy's array only calls the deleter in the end; nothing may read through it.
    return DeviceArray(array.ctypes.data, spec, array.base, array.flags.writeable)


class _Relay:
    """A producer that passes on another's capsule, relabelled as something that NumPy takes."""

    producer: Any
    gpu: Device | None
    is_bfloat16: bool = False

    def __init__(self, producer: Any) -> None:
        kind, index = getattr(producer, "__dlpack_device__", lambda: (1, 0))()
        self.producer, self.gpu = producer, as_device(f"cuda:{index}") if kind == CUDA else None

    def __dlpack__(self, /, **options: Any) -> Any:
        if self.gpu is not None:
            options["stream"] = stream_of(self.gpu)
        capsule = self.producer.__dlpack__(**options)
        head = _head(capsule)
        if self.gpu is not None:
            head.device[:] = 1, 0
        if (head.code, head.bits) == (_BFLOAT, 16):
            head.code, self.is_bfloat16 = _UNSIGNED, True
        return capsule


def _head(capsule: Any) -> Any:
    managed = _managed(capsule)
    return managed.tensor if isinstance(managed, _VersionedHead) else managed


def _managed(capsule: Any) -> Any:
    get_name, get_pointer = _capsule_functions()
    name = get_name(capsule)
    address = get_pointer(capsule, name)
    if name == b"dltensor_versioned":
        return _VersionedHead.from_address(address)
    if name == b"dltensor":
        return _TensorHead.from_address(address)
    raise BufferError(f"__dlpack__ returned a capsule named {name!r}, which is not a fresh tensor")


@functools.cache
def _capsule_functions() -> tuple[Any, Any]:
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    api = ctypes.pythonapi
    return name(("PyCapsule_GetName", api)), pointer(("PyCapsule_GetPointer", api))
