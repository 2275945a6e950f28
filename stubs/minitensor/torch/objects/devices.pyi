# Made from the source by tools/make_stubs.py.
"""`torch.device`. One of any kind can be named; using one that is not here is the error."""

from typing import Any
from minitensor.core.devices import Device
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import function

@extends(Device)
class _Device:
    def __init__(self: Any, type: Any, index: int | None = None) -> None: ...
    def __repr__(self: Any) -> str: ...
    def __eq__(self, other: object) -> bool: ...
    def __enter__(self) -> Any: ...
    def __exit__(self, *exception: object) -> None: ...

@function
def set_default_device(device: Any) -> None:
    """New tensors lie on the CPU, so any other default is refused."""

@function
def get_default_device() -> Device:
    """The CPU."""
