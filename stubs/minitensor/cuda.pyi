# Made from the source by tools/make_stubs.py.
"""NVIDIA GPUs: whether there are any, waiting for them, their memory, and their precision.

Where a function takes a device, the default is "cuda:0".
"""

from minitensor.core.devices import DeviceLike, Gpu
from minitensor.core.errors import OutOfMemoryError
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

def device_count() -> int:
    """The number of GPUs: 0 if the driver or the `cuda` extra is missing, or all are too old."""

def is_available() -> bool:
    """Whether tensors can be put on "cuda"."""

def _driver(device: DeviceLike | int | None) -> Gpu: ...
def get_device_name(device: DeviceLike | int | None = None) -> str:
    """The GPU's model."""

def synchronize(device: DeviceLike | int | None = None) -> None:
    """Wait for all the work that has been started, and raise any error that it met."""

def memory_allocated(device: DeviceLike | int | None = None) -> int:
    """The bytes that tensors hold."""

def max_memory_allocated(device: DeviceLike | int | None = None) -> int:
    """The most bytes that tensors have held since the start, or since `reset_peak_memory_stats`."""

def reset_peak_memory_stats(device: DeviceLike | int | None = None) -> None:
    """Start `max_memory_allocated` again from what is held now."""

def memory_reserved(device: DeviceLike | int | None = None) -> int:
    """The bytes that tensors hold, and those kept for reuse."""

def mem_get_info(device: DeviceLike | int | None = None) -> tuple[int, int]:
    """The GPU's free and total bytes, as the driver sees them."""

def empty_cache() -> None:
    """Give the memory that is kept for reuse back to the driver."""

def allow_tf32(*, matmul: bool | None = None, convolution: bool | None = None) -> None:
    """Say whether these ops may round float32 operands to 11 bits, to run on the tensor cores.

    Both start as False, and hold for all threads and GPUs. One that is not given stays as it is.

    >>> mt.cuda.allow_tf32(matmul=True)
    >>> mt.cuda.tf32_allowed()
    Tf32(matmul=True, convolution=False)
    >>> mt.cuda.allow_tf32(matmul=False)
    """

def tf32_allowed() -> Tf32:
    """What `allow_tf32` has set.

    >>> mt.cuda.tf32_allowed().convolution
    False
    """
