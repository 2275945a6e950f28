"""Functions that pass over NaN, as over a missing value. A NaN's gradient is 0."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.shapes import Axes, as_axes
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.families import cast
from minitensor.ops.reductions import Extreme, Max, Min, Sum, reduce, restored
from minitensor.ops.sorting import ordered
from minitensor.ops.statistics import MeanSquare, Norm
from minitensor.scalar_math import Scalar
from minitensor.scalar_math.primitives import larger, smaller

_add, _ZERO = Sum.step, np.float32(0)


class NanToNum(Elementwise):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(x: Scalar, nan: Scalar, posinf: Scalar, neginf: Scalar) -> Scalar:
        finite = posinf if x == math.inf else neginf if x == -math.inf else x
        return finite if x == x else nan

    def numpy(self, x: Array, nan: Array, posinf: Array, neginf: Array) -> Array:
        return np.where(np.isinf(x), np.where(x > 0, posinf, neginf), np.where(x == x, x, nan))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *numbers: Tensor) -> Gradients:
        return mt.where(mt.isfinite(x), grad, 0), None, None, None


def nan_to_num(
    x: Tensor, /, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`x` with numbers for NaN and the infinities: by default 0, and the dtype's limits.

    >>> mt.nan_to_num(mt.tensor([mt.nan, mt.inf, 1.0]), posinf=9.0)
    tensor([0., 9., 1.], shape=(3,), dtype=float32)
    """
    x = as_tensor("nan_to_num", x)
    if x.dtype in dtypes.COMPLEX:
        return mt.complex(*[nan_to_num(part, nan, posinf, neginf) for part in (x.real, x.imag)])
    if x.dtype not in dtypes.REAL:
        return x.clone()
    posinf = mt.finfo(x).max if posinf is None else posinf
    neginf = mt.finfo(x).min if neginf is None else neginf
    return apply(NanToNum(), x, 0.0 if nan is None else nan, posinf, neginf)


def _either(choose: Callable[[Tensor, Tensor], Tensor], x1: Operand, x2: Operand) -> Tensor:
    first = mt.where(mt.isnan(x1), x2, x1)
    return choose(first, mt.where(mt.isnan(x2), x1, x2))


def fmax(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of each pair, or the one that is not NaN.

    >>> mt.fmax(mt.tensor([1.0, mt.nan]), 0.0)
    tensor([1., 0.], shape=(2,), dtype=float32)
    """
    return _either(mt.maximum, x1, x2)


def fmin(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of each pair, or the one that is not NaN.

    >>> mt.fmin(mt.tensor([1.0, mt.nan]), 2.0)
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
    return _either(mt.minimum, x1, x2)


class Nansum(Sum):
    keeps = Keep.OPERANDS

    @staticmethod
    def step(total: Scalar, x: Scalar, position: int) -> Scalar:
        return _add(total, x if x == x else _ZERO, position)

    def numpy(self, x: Array) -> Any:
        return super().numpy(np.where(x == x, x, 0))

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (mt.where(mt.isnan(x), 0, restored(self, grad, x.shape)),)


def nansum(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """`sum` of the values that are not NaN.

    >>> mt.nansum(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(3., shape=(), dtype=float32)
    """
    x = as_tensor("nansum", x)
    axes = as_axes("nansum", axis, x.ndim)
    if dtype is None and x.dtype in dtypes.REAL:
        return reduce(Nansum, x, axes, keepdims)
    return mt.sum(mt.where(mt.isnan(x), False, x), axes, dtype=dtype, keepdims=keepdims)


def nanmean(
    x: Tensor, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Tensor:
    """`mean` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmean(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(1.5, shape=(), dtype=float32)
    """
    x = as_tensor("nanmean", x) if dtype is None else mt.astype(x, dtype, copy=False)
    axes = as_axes("nanmean", axis, x.ndim)
    count = mt.count_nonzero(x == x, axes, keepdims=keepdims)
    values = cast(mt.where(mt.isnan(x), False, x), mt.result_type(x, dtypes.float64))
    result = mt.sum(values, axes, keepdims=keepdims) / count
    if values.dtype is x.dtype:  # only then can the sum overflow
        shrunk = mt.sum(values * 2.0**-64, axes, keepdims=keepdims) / count
        result = mt.where(mt.isfinite(result), result, shrunk * 2.0**64)
    return cast(result, mt.result_type(x, 1.0))


class NanExtreme(Extreme):
    """Its state is NaN until it has met a number."""

    accepts = dtypes.REAL
    vectorises = frozenset()

    @staticmethod
    def start(dtype: DType) -> Scalar:
        return dtypes.compute_dtype(dtype)._numpy.type(math.nan)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        chosen = x == restored(self, out, x.shape)
        ties = mt.sum(chosen, self.axes, keepdims=True).clip(1)
        share = restored(self, grad, x.shape) / cast(ties, dtypes.compute_dtype(x.dtype))
        return (mt.where(chosen, share, 0),)


class Nanmax(NanExtreme):
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return larger(best if best == best else x, x if x == x else best)

    merge = step

    def numpy(self, x: Array) -> Any:
        return self.fold(np.fmax, x)


class Nanmin(NanExtreme):
    @staticmethod
    def step(best: Scalar, x: Scalar, position: int = 0) -> Scalar:
        return smaller(best if best == best else x, x if x == x else best)

    merge = step

    def numpy(self, x: Array) -> Any:
        return self.fold(np.fmin, x)


def _extreme(
    op: type[NanExtreme], plain: type[Extreme], x: Tensor, axis: Axes, keepdims: bool
) -> Tensor:
    x = ordered(op.name, x)
    return reduce(
        op if x.dtype in dtypes.REAL else plain, x, as_axes(op.name, axis, x.ndim), keepdims
    )


def nanmax(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """`max` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmax(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(2., shape=(), dtype=float32)
    """
    return _extreme(Nanmax, Max, x, axis, keepdims)


def nanmin(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """`min` of the values that are not NaN; NaN if there are none.

    >>> mt.nanmin(mt.tensor([1.0, mt.nan, 2.0]))
    tensor(1., shape=(), dtype=float32)
    """
    return _extreme(Nanmin, Min, x, axis, keepdims)


def _spread(name: str, x: Tensor, axis: Axes, correction: float, keepdims: bool) -> Tensor:
    x = as_tensor(name, x)
    axes, dtype = as_axes(name, axis, x.ndim), dtypes.real_dtype(mt.result_type(x, 1.0))
    is_narrow, missing = x.dtype in dtypes.REAL and x.dtype is not dtypes.float64, mt.isnan(x)
    x, size = cast(x, mt.result_type(x, dtypes.float64)), math.prod(x.shape[a] for a in axes)
    count = cast(size - mt.sum(missing, axes, keepdims=True), dtypes.float64)
    freedom = mt.where(count > correction, count - correction, math.nan)
    freedom = freedom if keepdims else mt.squeeze(freedom, axes)
    if is_narrow:  # in float64 nothing overflows, and one mean is exact enough
        gaps = mt.where(missing, 0, x - nansum(x, axes, keepdims=True) / mt.clip(count, 1))
        if name == "nanvar":
            return cast(reduce(MeanSquare, gaps, axes, keepdims, 1.0) / freedom, dtype)
        return cast(reduce(Norm, gaps, axes, keepdims, 1.0) / mt.sqrt(freedom), dtype)
    # In a missing value's place, the mean adds nothing to the squares.
    filled, factor = mt.where(missing, nanmean(x, axes, keepdims=True), x), size / freedom
    if name == "nanvar":
        return cast(mt.var(filled, axes, keepdims=keepdims) * factor, dtype)
    return cast(mt.std(filled, axes, keepdims=keepdims) * mt.sqrt(factor), dtype)


def nanvar(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """`var` of the values that are not NaN.

    >>> mt.nanvar(mt.tensor([1.0, mt.nan, 5.0]))
    tensor(4., shape=(), dtype=float32)
    """
    return _spread("nanvar", x, axis, correction, keepdims)


def nanstd(
    x: Tensor, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """`std` of the values that are not NaN.

    >>> mt.nanstd(mt.tensor([1.0, mt.nan, 5.0]))
    tensor(2., shape=(), dtype=float32)
    """
    return _spread("nanstd", x, axis, correction, keepdims)
