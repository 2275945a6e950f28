"""NVIDIA GPUs: whether there are any, waiting for them, their memory, and their precision.

Where a function takes a device, the default is "cuda:0".
"""

from __future__ import annotations

from minitensor.core import registry
from minitensor.core.devices import DeviceLike, Gpu, as_device, register_cuda
from minitensor.core.errors import DeviceError, OutOfMemoryError
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.runtime import Tf32

__all__ = [
    "OutOfMemoryError",
    "Tf32",
    "allow_tf32",
    "device_count",
    "empty_cache",
    "get_device_name",
    "is_available",
    "max_memory_allocated",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "reset_peak_memory_stats",
    "synchronize",
    "tf32_allowed",
]

register_cuda(runtime)


def device_count() -> int:
    """The number of GPUs: 0 if the driver or the `cuda` extra is missing, or all are too old."""
    return runtime.device_count()


def is_available() -> bool:
    """Whether tensors can be put on "cuda"."""
    return device_count() > 0


def _driver(device: DeviceLike | int | None) -> Gpu:
    place = as_device(
        f"cuda:{device or 0}" if device is None or isinstance(device, int) else device
    )
    if place.type != "cuda":
        raise DeviceError(f"expected a CUDA device, got {place}")
    return runtime.driver_of(place)


def get_device_name(device: DeviceLike | int | None = None) -> str:
    """The GPU's model."""
    return _driver(device).name


def synchronize(device: DeviceLike | int | None = None) -> None:
    """Wait for all the work that has been started, and raise any error that it met."""
    _driver(device).synchronize()


def memory_allocated(device: DeviceLike | int | None = None) -> int:
    """The bytes that tensors hold."""
    return _driver(device).pool.allocated()


def max_memory_allocated(device: DeviceLike | int | None = None) -> int:
    """The most bytes that tensors have held since the start, or since `reset_peak_memory_stats`."""
    return _driver(device).pool.peak


def reset_peak_memory_stats(device: DeviceLike | int | None = None) -> None:
    """Start `max_memory_allocated` again from what is held now."""
    _driver(device).pool.peak = memory_allocated(device)


def memory_reserved(device: DeviceLike | int | None = None) -> int:
    """The bytes that tensors hold, and those kept for reuse."""
    return _driver(device).pool.reserved


def mem_get_info(device: DeviceLike | int | None = None) -> tuple[int, int]:
    """The GPU's free and total bytes, as the driver sees them."""
    return _driver(device).memory_info()


def empty_cache() -> None:
    """Give the memory that is kept for reuse back to the driver."""
    runtime.empty_cache()


def allow_tf32(*, matmul: bool | None = None, convolution: bool | None = None) -> None:
    """Say whether these ops may round float32 operands to 11 bits, to run on the tensor cores.

    Both start as False, and hold for all threads and GPUs. One that is not given stays as it is.

    >>> mt.cuda.allow_tf32(matmul=True)
    >>> mt.cuda.tf32_allowed()
    Tf32(matmul=True, convolution=False)
    >>> mt.cuda.allow_tf32(matmul=False)
    """
    given = {"matmul": matmul, "convolution": convolution}
    for name, value in given.items():
        if value is not None and type(value) is not bool:
            raise TypeError(f"allow_tf32: {name} must be True or False, got {value!r:.60}")
    allowed = runtime.tf32._replace(**{name: x for name, x in given.items() if x is not None})
    if allowed != runtime.tf32:
        runtime.tf32 = allowed
        registry.changed()


def tf32_allowed() -> Tf32:
    """What `allow_tf32` has set.

    >>> mt.cuda.tf32_allowed().convolution
    False
    """
    return runtime.tf32
