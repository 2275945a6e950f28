# Made from the source by tools/make_stubs.py.
"""`torch.cuda`. Work goes to the first GPU, on one stream, with the process's one generator."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from minitensor.cuda import device_count, empty_cache, is_available, synchronize

__all__ = ["device_count", "empty_cache", "is_available", "synchronize"]

def current_device() -> int:
    """The GPU that "cuda" means."""

def set_device(device: Any) -> None:
    """Accept the GPU that "cuda" means already."""

@contextlib.contextmanager
def device(device: Any) -> Iterator[None]:
    """`set_device`, for a block."""

def get_device_properties(device: Any = None) -> SimpleNamespace:
    """A GPU's name and size."""

class Event:
    """A moment, for timing. Recording it waits for the GPU."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None: ...
    def record(self, stream: None = None) -> None: ...
    def elapsed_time(self, end_event: Event) -> float: ...

def _zero_without_gpu(f: Any) -> Any: ...
