# Made from the source by tools/make_stubs.py.
"""Devices: where a tensor's memory lies."""

from typing import Any, TypeAlias

class Device:
    """A place for tensors, named "cpu", "cuda" or "cuda:N". It compares equal to its name."""

    __slots__ = ("_name", "index", "type")
    type: str
    index: int | None
    _name: str

    def __init__(self, name: str) -> None: ...
    def __str__(self) -> str: ...
    def __repr__(self) -> str: ...
    def __eq__(self, other: object) -> bool: ...
    def __hash__(self) -> int: ...
    def __reduce__(self) -> tuple[object, ...]: ...

DeviceLike: TypeAlias = Device | str
CPU: Device = ...
_usable: dict[Device, Device] = ...

def as_device(value: DeviceLike | None) -> Device:
    """The usable device that a `device` argument stands for; None is the CPU."""

def cuda_runtime() -> Any:
    """The CUDA back end's `runtime` module. Like all back ends it loads on first use."""
