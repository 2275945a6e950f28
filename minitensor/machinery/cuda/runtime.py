"""Finding the devices, and making arrays on them. The rest of minitensor comes in through here."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import Device, as_device
from minitensor.core.errors import DeviceError
from minitensor.core.loading import first_use
from minitensor.core.spec import Spec, dense_strides, strided

if TYPE_CHECKING:
    from minitensor.machinery.cuda.driver import Driver


class Tf32(NamedTuple):
    """Which ops may round float32 operands to TF32, so as to run on the tensor cores.

    >>> mt.cuda.tf32_allowed() == mt.cuda.Tf32(matmul=False, convolution=False)
    True
    """

    matmul: bool = False
    convolution: bool = False


tf32: Tf32 = Tf32()
_drivers: dict[Device, Driver] = {}


def _simulated() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "0") not in ("", "0")


@first_use()
def _count() -> int:
    """The number of devices. Raises, saying what to install, if there can be none."""
    if _simulated():
        return 1
    from minitensor.machinery.cuda import gpu

    missing = []
    for check in (gpu.find_compiler, gpu.count):
        try:
            count = check()
        except DeviceError as error:
            missing.append(str(error))
    if missing:
        raise DeviceError("; and ".join(missing))
    return count or 0


def device_count() -> int:
    try:
        return _count()
    except DeviceError:
        return 0


def driver_of(device: Device) -> Driver:
    if device not in _drivers:
        with first_use():
            _drivers[device] = _drivers.get(device) or _connect(device)
    return _drivers[device]


def _connect(device: Device) -> Driver:
    try:
        count = _count()
    except DeviceError as error:
        raise DeviceError(f"{device} is not available: {error}") from None
    if device.index is None or device.index >= count:
        raise DeviceError(f"{device} is not available: the number of GPUs is {count}")
    from minitensor.machinery.cuda import gpu, simulator

    return simulator.Simulator() if _simulated() else gpu.Gpu(device.index)


def allocator(spec: Spec) -> Callable[[], Any]:
    """A function that returns a new, uninitialised array on the spec's device."""
    pool, size = driver_of(spec.device).pool, spec.size * spec.dtype.itemsize

    def allocate() -> DeviceArray:
        block = pool.take(size)
        return DeviceArray(block.address, spec, block)

    return allocate


def steady_allocator(specs: Sequence[Spec]) -> Callable[[], list[DeviceArray]]:
    """The same for several arrays. Each lies where it did the last time, if that place is idle."""
    pools, last = [driver_of(x.device).pool for x in specs], [(0, 0)] * len(specs)

    def allocate() -> list[DeviceArray]:
        # All try for their own first, or one whose place is taken would take another's.
        again = [pool.take_again(*place) for pool, place in zip(pools, last, strict=True)]
        arrays = []
        for i, spec in enumerate(specs):
            block = again[i] or pools[i].take(spec.size * spec.dtype.itemsize)
            last[i] = block.address, block.size
            arrays.append(DeviceArray(block.address, spec, block))
        return arrays

    return allocate


def submit() -> None:
    """Start the work that has been held back from any GPU."""
    for driver in list(_drivers.values()):
        driver.submit()


def empty_cache() -> None:
    for driver in list(_drivers.values()):
        driver.pool.empty()


def from_interface(source: Any) -> DeviceArray:
    """An array over the memory of an object that has `__cuda_array_interface__`."""
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ValueError("asarray: the CUDA array has masked values")
    described, (address, read_only) = np.dtype(interface["typestr"]), interface["data"]
    dtype, shape = dtypes.as_dtype(described), tuple(interface["shape"])
    strides = tuple(interface.get("strides") or dense_strides(shape, dtype.itemsize))
    if not described.isnative or any(n % dtype.itemsize for n in (address, *strides)):
        raise ValueError("asarray: the CUDA array is unaligned or big-endian; copy it first")
    device = as_device(f"cuda:{_index_of(address)}")
    driver_of(device).follow(interface.get("stream"))
    return DeviceArray(address, strided(shape, strides, dtype, device), source, not read_only)


def _index_of(address: int) -> int:
    if _simulated() or not address or not device_count():
        return 0
    from minitensor.machinery.cuda import gpu

    return gpu.index_of(address)
