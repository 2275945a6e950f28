# Made from the source by tools/make_stubs.py.
"""Evenly spaced values."""

from collections.abc import Callable
from typing import Any
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.plan import planned
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.creation import Generate
from minitensor.scalar_math import Scalar

class Arange(Generate):
    """In float64; or for integers modulo 2**64, which is exact for every integer dtype."""

    @staticmethod
    def scalar(position: Scalar, first: Scalar, step: Scalar) -> Scalar: ...
    def fixed_dtype(self) -> DType: ...
    def numpy(self, first: Array, step: Array) -> Any: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...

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
