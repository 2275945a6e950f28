"""Casts, and questions about dtypes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minitensor.core import dtypes
from minitensor.core.convert import check_cast
from minitensor.core.devices import Device, DeviceLike, as_device
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike, Kind, as_dtype
from minitensor.core.errors import DTypeError
from minitensor.core.op import Elementwise, Gradients, Keep, Op, Transform
from minitensor.core.plan import planned
from minitensor.core.promotion import promote, scalar_kind
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar, identity

KINDS: dict[str, frozenset[DType]] = {
    "bool": dtypes.BOOL,
    "signed integer": dtypes.SIGNED,
    "unsigned integer": dtypes.UNSIGNED,
    "integral": dtypes.INTEGER,
    "real floating": dtypes.REAL,
    "complex floating": dtypes.COMPLEX,
    "numeric": dtypes.NUMERIC,
}


def _truncate(x: Scalar) -> Scalar:
    """Towards zero, then wrapping like any integer; 0 for what has no 64-bit integer."""
    if 2.0**63 <= x < 2.0**64:
        return np.int64(np.uint64(x))
    return np.int64(x) if -(2.0**63) <= x < 2.0**63 else 0


class Cast(Elementwise):
    """A contiguous copy in some dtype. The dispatcher's own transforms use it too."""

    dtype: DType

    name = "astype"
    transforms = (Transform.NONE,)
    keeps = Keep.NOTHING
    computes = False

    def formula(self, dtype: DType) -> Scalar:
        # Storing a value converts it; but a float that no integer holds would be undefined.
        return _truncate if dtype in dtypes.REAL and self.dtype in dtypes.INTEGER else identity

    def numpy(self, x: Array) -> Array:
        if self.dtype in dtypes.INTEGER and x.dtype.kind in "fV":
            x = x.astype(np.float64, order="C")
            if np.vdot(x, x) < 2.0**120:  # then each is in range
                return x.astype(np.int64)
            x = np.where((x >= -(2.0**63)) & (x < 2.0**64), x, 0)
            return np.where(x < 2.0**63, x, x - 2.0**64).astype(np.int64)
        return x

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        source, target = operands[0].dtype, self.dtype._numpy
        if source is self.dtype:
            return np.ndarray.copy
        if self.formula(source) is identity:
            return lambda x: x.astype(target, "C")
        return None

    def result_dtype(self, dtype: DType) -> DType:
        return self.dtype

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad,)


class Move(Op):
    """A contiguous copy on another device."""

    device: Device

    name = "to"
    transforms = (Transform.CONTIGUOUS,)
    keeps = Keep.NOTHING

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense(x.shape, dtype)

    def result_device(self, device: Device) -> Device:
        return self.device

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (grad,)


def astype(
    x: Tensor, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Tensor:
    """A copy in another dtype; with `copy=False`, `x` itself if it has that dtype already.

    Floats truncate towards zero to become integers, and integers wrap. NaN and the infinities
    become 0.

    >>> mt.astype(mt.tensor([1.9, -1.9]), mt.int32)
    tensor([ 1, -1], shape=(2,), dtype=int32)
    """
    x, dtype = as_tensor("astype", x), dtype if type(dtype) is DType else as_dtype(dtype)
    if device is not None and (place := as_device(device)) is not x._spec.device:
        return apply(Move(place), astype(x, dtype, copy=False))
    if x._spec.dtype is dtype and not copy:
        return x
    return apply(_casting(x._spec.dtype, dtype), x)


@planned
def _casting(source: DType, target: DType) -> Cast:
    check_cast("astype", source, target)
    return Cast(target)


def _dtype_of(x: object) -> DType:
    return (
        x.dtype if isinstance(x, Tensor) else as_dtype(x.dtype if isinstance(x, np.ndarray) else x)
    )


def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType:
    """The dtype that an arithmetic op on such operands would have.

    >>> mt.result_type(mt.int64, mt.float16, 1.0)
    minitensor.float16
    """
    given: list[DType | Kind] = []
    for x in arrays_and_dtypes:
        if isinstance(x, Tensor):
            given.append(x._spec.dtype)
        else:
            given.append(_dtype_of(x) if (kind := scalar_kind(type(x))) is None else kind)
    return _promoted(*given)


@planned
def _promoted(*given: DType | Kind) -> DType:
    if not any(isinstance(x, DType) for x in given):
        raise ValueError("result_type: at least one tensor or dtype is needed")
    return promote(given)


def can_cast(from_: DTypeLike | Tensor, to: DTypeLike, /) -> bool:
    """Whether promotion takes the first dtype to the second."""
    source, target = _dtype_of(from_), as_dtype(to)
    try:
        return promote([source, target]) is target
    except DTypeError:
        return False


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether a dtype is a given one, or of a kind such as "integral" or "real floating"."""
    dtype = as_dtype(dtype)
    if isinstance(kind, tuple):
        return any([isdtype(dtype, one) for one in kind])
    if not isinstance(kind, str):
        return dtype is as_dtype(kind)
    if kind not in KINDS:
        raise ValueError(f"isdtype: {kind!r} is not one of the kinds {list(KINDS)}")
    return dtype in KINDS[kind]


class FloatInfo(NamedTuple):
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


# The bits of the fraction, and the largest exponent.
_FORMATS = {"float16": (10, 15), "bfloat16": (7, 127), "float32": (23, 127), "float64": (52, 1023)}


def finfo(type: DTypeLike | Tensor, /) -> FloatInfo:
    """The limits of a floating dtype, or of a complex dtype's parts."""
    return _float_limits(dtypes.real_dtype(_dtype_of(type)))


@functools.cache
def _float_limits(dtype: DType) -> FloatInfo:
    if dtype._kind != Kind.REAL:
        raise DTypeError(f"finfo: {dtype} is not a floating dtype; use iinfo for integers")
    fraction, exponent = _FORMATS[dtype.name]
    largest = math.ldexp(2 - 2.0**-fraction, exponent)
    return FloatInfo(
        8 * dtype.itemsize, 2.0**-fraction, largest, -largest, 2.0 ** (1 - exponent), dtype
    )


def iinfo(type: DTypeLike | Tensor, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    return _integer_limits(_dtype_of(type))


@functools.cache
def _integer_limits(dtype: DType) -> IntegerInfo:
    if dtype._kind != Kind.INTEGER:
        raise DTypeError(f"iinfo: {dtype} is not an integer dtype; use finfo for floats")
    limits = np.iinfo(dtype.name)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)
