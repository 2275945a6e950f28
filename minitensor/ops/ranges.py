"""Evenly spaced values."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.devices import CPU, Device, DeviceLike, as_device
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType, DTypeLike, Kind, as_dtype
from minitensor.core.op import Transform
from minitensor.core.plan import planned
from minitensor.core.promotion import promote
from minitensor.core.quiet import quiet
from minitensor.core.registry import SMALL
from minitensor.core.scalars import scalar_array
from minitensor.core.shapes import as_int
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.core.watching import made
from minitensor.ops.creation import Generate, finished, plain_numbers
from minitensor.ops.gathering import counting
from minitensor.scalar_math import Scalar

_REAL = frozenset({int, float})


class Arange(Generate):
    """In float64; or for integers modulo 2**64, which is exact for every integer dtype."""

    transforms = (Transform.CAST,)
    best_in_numpy = True

    @staticmethod
    def scalar(position: Scalar, first: Scalar, step: Scalar) -> Scalar:
        return first + position * step

    def fixed_dtype(self) -> DType:
        return dtypes.int64 if self.dtype is dtypes.int64 else dtypes.float64

    def numpy(self, first: Array, step: Array) -> Any:
        return self.scalar(counting(self.shape[0]), first, step)

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        if self.dtype is not self.fixed_dtype() or result.size > SMALL:
            return None
        positions = counting(result.size)
        return lambda first, step: first + (positions if step.item() == 1 else positions * step)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Evenly spaced values from `start` up to, but not including, `stop`.

    >>> mt.arange(1, 7, 2)
    tensor([1, 3, 5], shape=(3,), dtype=int64)
    """
    first, end, by = (0, start, step) if stop is None else (start, stop, step)
    if not (type(first) in _REAL and type(end) in _REAL and type(by) in _REAL):
        first, end, by = plain_numbers("arange", first, end, by)[0]
    types = type(first), type(end), type(by)
    dtype = None if dtype is None else as_dtype(dtype)
    place = None if device is None else as_device(device)
    op, dtype, wrapped = _progression(types, first, end, by, dtype, place)
    first, by = wrapped or (first, by)
    values = apply(op, first, by)
    values = values if op.dtype is dtype else values.to(dtype)
    return values.requires_grad_() if requires_grad else values


@planned
def _progression(
    types: tuple[type, ...],
    first: Any,
    end: Any,
    by: Any,
    dtype: DType | None,
    place: Device | None,
) -> tuple[Arange, DType, list[int]]:
    """The op, the final dtype, and for integers the operands. The types tell 1 from 1.0."""
    kind = plain_numbers("arange", first, end, by)[1]
    dtype, device = dtype or promote([Kind.INTEGER, kind]), place or CPU
    if kind == Kind.COMPLEX or by == 0 or not all(x - x == 0 for x in (first, end, by)):
        raise ValueError(f"arange: cannot go from {first} to {end} in steps of {by}")
    whole = kind <= Kind.INTEGER
    count = max(0, -((first - end) // by) if whole else math.ceil((end - first) / by))
    dense((count,), dtype)
    if count and dtype in dtypes.INTEGER:
        for value in (first, first + (count - 1) * by):
            scalar_array("arange", dtype, int(value))
    if whole and dtype in dtypes.INTEGER:
        wrapped = [(n + 2**63) % 2**64 - 2**63 for n in (first, by)]
        return Arange((count,), dtypes.int64, device), dtype, wrapped
    held = dtype if dtype in dtypes.FLOATING else dtypes.float64
    return Arange((count,), held, device), dtype, []


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
    requires_grad: bool = False,
) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, or to just short of it."""
    (first, last), kind = plain_numbers("linspace", start, stop)
    dtype = as_dtype(dtype, promote([Kind.REAL, kind]))
    dense((as_int("linspace", num),), dtype)
    scale = 1.0 if abs(0.25 * last - 0.25 * first) < 2.0**1021 else 4.0  # the span may overflow
    values = quiet().run(lambda: np.linspace(first / scale, last / scale, num, endpoint) * scale)
    exact = made(convert.from_array(values))
    return finished(mt.astype(exact, dtype, copy=False), device, requires_grad)
