# Made from the source by tools/make_stubs.py.
"""Spec: everything about a tensor but its values. Plans depend on specs alone."""

from typing import Any, TypeAlias
import numpy as np
from minitensor.core.devices import CPU, Device
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape
from minitensor.core.batches import Batch

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

class Spec:
    """A dtype, shape, strides (in bytes) and device.

    `strided` and `dense` return one shared object for equal arguments, so a spec hashes by
    identity, which is fast. Two equal specs may still be different objects; that costs a second
    plan and nothing else.
    """

    __slots__ = (
        "contiguous",
        "device",
        "dtype",
        "ndim",
        "overlaps_itself",
        "shape",
        "size",
        "strides",
    )
    dtype: DType
    shape: Shape
    strides: Shape
    device: Device
    ndim: int
    size: int
    contiguous: bool
    overlaps_itself: bool
    batch: Batch = ...

    def __init__(self, shape: Shape, strides: Shape, dtype: DType, device: Device) -> None: ...
    def __repr__(self) -> str: ...
    def on(self, device: Device) -> Spec:
        """The same layout on a device."""

    def broadcast_strides(self, shape: Shape) -> Shape:
        """The strides with which this tensor is read when it is broadcast to `shape`."""

    def _overlaps(self) -> bool: ...

def dense_strides(shape: Shape, itemsize: int) -> Shape:
    """Row-major strides."""

def strided(shape: Shape, strides: Shape, dtype: DType, device: Device = CPU) -> Spec:
    """The spec of any tensor. Leave the device out if it is the CPU."""

def dense(shape: Shape, dtype: DType) -> Spec:
    """The spec of a row-major tensor in host memory, such as any op's result."""
