# Made from the source by tools/make_stubs.py.
"""`torch.accelerator`, which is CUDA or nothing."""

from minitensor.core.devices import Device
from minitensor.torch.cuda import current_device as current_device_index
from minitensor.torch.cuda import device_count, empty_cache, is_available, synchronize
from minitensor.torch.cuda import device as device_index
from minitensor.torch.cuda import set_device as set_device_index

__all__ = [
    "current_accelerator",
    "current_device_index",
    "device_count",
    "device_index",
    "empty_cache",
    "is_available",
    "set_device_index",
    "synchronize",
]

def current_accelerator(check_available: bool = False) -> Device | None:
    """The CUDA device, if there is one."""
