"""Spec: everything about a tensor but its values. Plans depend on specs alone."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from minitensor.core.devices import CPU, Device
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape, check_shape

if TYPE_CHECKING:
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
    overlaps_itself: bool  # whether two elements may lie at one address, as in a broadcast view
    batch: Batch = ()  # inside `vmap`, where the other samples lie

    def __init__(self, shape: Shape, strides: Shape, dtype: DType, device: Device) -> None:
        check_shape(shape, dtype.itemsize)
        self.dtype, self.shape, self.strides, self.device = dtype, shape, strides, device
        self.ndim = len(shape)
        self.size = math.prod(shape)
        rows = zip(shape, strides, dense_strides(shape, dtype.itemsize), strict=True)
        self.contiguous = self.size == 0 or all(n == 1 or have == want for n, have, want in rows)
        self.overlaps_itself = not self.contiguous and self._overlaps()

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}" + ("" if self.device is CPU else f"@{self.device}")

    def on(self, device: Device) -> Spec:
        """The same layout on a device."""
        if device is self.device:
            return self
        return strided(self.shape, self.strides, self.dtype, *(() if device is CPU else (device,)))

    def broadcast_strides(self, shape: Shape) -> Shape:
        """The strides with which this tensor is read when it is broadcast to `shape`."""
        own = [0 if n == 1 else step for n, step in zip(self.shape, self.strides, strict=True)]
        return (0,) * (len(shape) - self.ndim) + tuple(own)

    def _overlaps(self) -> bool:
        reach = self.dtype.itemsize
        for step, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and step < reach:
                return True
            reach += step * (length - 1)
        return False


def dense_strides(shape: Shape, itemsize: int) -> Shape:
    """Row-major strides."""
    strides = []
    for length in reversed(shape):
        strides.append(itemsize)
        itemsize *= length or 1
    return tuple(reversed(strides))


@functools.lru_cache(maxsize=8192)
def strided(shape: Shape, strides: Shape, dtype: DType, device: Device = CPU) -> Spec:
    """The spec of any tensor. Leave the device out if it is the CPU."""
    return Spec(shape, strides, dtype, device)


@functools.lru_cache(maxsize=8192)
def dense(shape: Shape, dtype: DType) -> Spec:
    """The spec of a row-major tensor in host memory, such as any op's result."""
    return strided(shape, dense_strides(shape, dtype.itemsize), dtype)
