"""The everyday functions, as methods. Each does what the function of its name does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Axes, ShapeLike, spread
from minitensor.core.spec import Array
from minitensor.core.spellings import AbsentMethods
from minitensor.core.value import Value

if TYPE_CHECKING:
    from minitensor.core.tensor import Number, Operand, Tensor
    from minitensor.ops.ranks import Interpolation
    from minitensor.ops.scattering import Reduce
    from minitensor.ops.sorting import ValuesAndIndices


class Methods(Value, AbsentMethods):
    """A base of Tensor, and of nothing else; `self` is always a Tensor."""

    __slots__ = ()

    # Mathematics

    def abs(self: Any) -> Tensor:
        return mt.abs(self)

    def ceil(self: Any) -> Tensor:
        return mt.ceil(self)

    def conj(self: Any) -> Tensor:
        return mt.conj(self)

    def cos(self: Any) -> Tensor:
        return mt.cos(self)

    def erf(self: Any) -> Tensor:
        return mt.erf(self)

    def erfc(self: Any) -> Tensor:
        return mt.erfc(self)

    def erfinv(self: Any) -> Tensor:
        return mt.erfinv(self)

    def lgamma(self: Any) -> Tensor:
        return mt.lgamma(self)

    def digamma(self: Any) -> Tensor:
        return mt.digamma(self)

    def logit(self: Any, eps: float | None = None) -> Tensor:
        return mt.logit(self, eps)

    def exp(self: Any) -> Tensor:
        return mt.exp(self)

    def expm1(self: Any) -> Tensor:
        return mt.expm1(self)

    def floor(self: Any) -> Tensor:
        return mt.floor(self)

    def isfinite(self: Any) -> Tensor:
        return mt.isfinite(self)

    def isinf(self: Any) -> Tensor:
        return mt.isinf(self)

    def isnan(self: Any) -> Tensor:
        return mt.isnan(self)

    def log(self: Any) -> Tensor:
        return mt.log(self)

    def log1p(self: Any) -> Tensor:
        return mt.log1p(self)

    def log2(self: Any) -> Tensor:
        return mt.log2(self)

    def log10(self: Any) -> Tensor:
        return mt.log10(self)

    def reciprocal(self: Any) -> Tensor:
        return mt.reciprocal(self)

    def relu(self: Any) -> Tensor:
        return mt.relu(self)

    def round(self: Any) -> Tensor:
        return mt.round(self)

    def rsqrt(self: Any) -> Tensor:
        return mt.rsqrt(self)

    def sigmoid(self: Any) -> Tensor:
        return mt.sigmoid(self)

    def sign(self: Any) -> Tensor:
        return mt.sign(self)

    def sin(self: Any) -> Tensor:
        return mt.sin(self)

    def sqrt(self: Any) -> Tensor:
        return mt.sqrt(self)

    def square(self: Any) -> Tensor:
        return mt.square(self)

    def tan(self: Any) -> Tensor:
        return mt.tan(self)

    def tanh(self: Any) -> Tensor:
        return mt.tanh(self)

    def trunc(self: Any) -> Tensor:
        return mt.trunc(self)

    @property
    def real(self: Any) -> Tensor:
        """The real parts. Of a complex tensor they are a copy, so they are read-only."""
        return _read_only(mt.real(self)) if self.dtype in dtypes.COMPLEX else cast("Tensor", self)

    @property
    def imag(self: Any) -> Tensor:
        """A read-only copy of the imaginary parts."""
        return _read_only(mt.imag(self))

    def acos(self: Any) -> Tensor:
        return mt.acos(self)

    def asin(self: Any) -> Tensor:
        return mt.asin(self)

    def atan(self: Any) -> Tensor:
        return mt.atan(self)

    def cosh(self: Any) -> Tensor:
        return mt.cosh(self)

    def sinh(self: Any) -> Tensor:
        return mt.sinh(self)

    def add(self: Any, other: Operand, /) -> Tensor:
        return mt.add(self, other)

    def subtract(self: Any, other: Operand, /) -> Tensor:
        return mt.subtract(self, other)

    def multiply(self: Any, other: Operand, /) -> Tensor:
        return mt.multiply(self, other)

    def divide(self: Any, other: Operand, /) -> Tensor:
        return mt.divide(self, other)

    def pow(self: Any, other: Operand, /) -> Tensor:
        return mt.pow(self, other)

    def maximum(self: Any, other: Operand, /) -> Tensor:
        return mt.maximum(self, other)

    def minimum(self: Any, other: Operand, /) -> Tensor:
        return mt.minimum(self, other)

    def xlogy(self: Any, other: Operand, /) -> Tensor:
        return mt.xlogy(self, other)

    def fmod(self: Any, other: Operand, /) -> Tensor:
        return mt.fmod(self, other)

    def lerp(self: Any, end: Operand, /, weight: Operand) -> Tensor:
        return mt.lerp(self, end, weight)

    def angle(self: Any) -> Tensor:
        return mt.angle(self)

    def isclose(
        self: Any,
        other: Operand,
        /,
        rtol: float = 1e-5,
        atol: float = 1e-8,
        equal_nan: bool = False,
    ) -> Tensor:
        return mt.isclose(self, other, rtol, atol, equal_nan)

    def nan_to_num(
        self: Any, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
    ) -> Tensor:
        return mt.nan_to_num(self, nan, posinf, neginf)

    def ldexp(self: Any, exponent: Tensor | Array | int) -> Tensor:
        return mt.ldexp(self, exponent)

    def matmul(self: Any, other: Tensor | Array, /) -> Tensor:
        return mt.matmul(self, other)

    def clip(self: Any, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        return mt.clip(self, min, max)

    def masked_fill(self: Any, mask: Tensor, value: Operand) -> Tensor:
        return mt.masked_fill(self, mask, value)

    def softmax(self: Any, axis: int = -1) -> Tensor:
        return mt.softmax(self, axis)

    def log_softmax(self: Any, axis: int = -1) -> Tensor:
        return mt.log_softmax(self, axis)

    # Reductions

    def sum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        return mt.sum(self, axis, dtype=dtype, keepdims=keepdims)

    def prod(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        return mt.prod(self, axis, dtype=dtype, keepdims=keepdims)

    def mean(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.mean(self, axis, keepdims=keepdims)

    def max(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.max(self, axis, keepdims=keepdims)

    def min(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.min(self, axis, keepdims=keepdims)

    def all(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.all(self, axis, keepdims=keepdims)

    def any(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.any(self, axis, keepdims=keepdims)

    def logsumexp(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return mt.logsumexp(self, axis, keepdims=keepdims)

    def argmax(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return mt.argmax(self, axis, keepdims=keepdims)

    def argmin(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return mt.argmin(self, axis, keepdims=keepdims)

    def var(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        return mt.var(self, axis, correction=correction, keepdims=keepdims)

    def std(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        return mt.std(self, axis, correction=correction, keepdims=keepdims)

    def cumulative_sum(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        return mt.cumulative_sum(self, axis, dtype=dtype, include_initial=include_initial)

    def cumulative_prod(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        return mt.cumulative_prod(self, axis, dtype=dtype, include_initial=include_initial)

    def nonzero(self: Any) -> tuple[Tensor, ...]:
        return mt.nonzero(self)

    def sort(self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
        return mt.sort(self, axis, descending=descending, stable=stable)

    def argsort(
        self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True
    ) -> Tensor:
        return mt.argsort(self, axis, descending=descending, stable=stable)

    def topk(
        self: Any, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
    ) -> ValuesAndIndices:
        return mt.topk(self, k, axis, largest, sorted)

    @overload
    def median(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
    @overload
    def median(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    def median(
        self: Any, axis: int | None = None, *, keepdims: bool = False
    ) -> Tensor | ValuesAndIndices:
        return mt.median(self, axis, keepdims=keepdims)

    @overload
    def nanmedian(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
    @overload
    def nanmedian(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    def nanmedian(
        self: Any, axis: int | None = None, *, keepdims: bool = False
    ) -> Tensor | ValuesAndIndices:
        return mt.nanmedian(self, axis, keepdims=keepdims)

    def quantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        return mt.quantile(self, q, axis, keepdims=keepdims, interpolation=interpolation)

    def nanquantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        return mt.nanquantile(self, q, axis, keepdims=keepdims, interpolation=interpolation)

    def kthvalue(self: Any, k: int, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        return mt.kthvalue(self, k, axis, keepdims=keepdims)

    def mode(self: Any, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        return mt.mode(self, axis, keepdims=keepdims)

    def cummax(self: Any, axis: int) -> ValuesAndIndices:
        return mt.cummax(self, axis)

    def cummin(self: Any, axis: int) -> ValuesAndIndices:
        return mt.cummin(self, axis)

    def logcumsumexp(self: Any, axis: int) -> Tensor:
        return mt.logcumsumexp(self, axis)

    def nansum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        return mt.nansum(self, axis, dtype=dtype, keepdims=keepdims)

    def nanmean(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        return mt.nanmean(self, axis, dtype=dtype, keepdims=keepdims)

    def bincount(self: Any, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
        return mt.bincount(self, weights, minlength)

    # Shapes

    @property
    def T(self: Any) -> Tensor:
        """The transpose of a matrix."""
        if self.ndim != 2:
            raise ShapeError(f"T: shape {self.shape} is not a matrix; use mT or permute")
        return mt.matrix_transpose(self)

    @property
    def mT(self: Any) -> Tensor:
        """The transpose of each matrix in a stack."""
        return mt.matrix_transpose(self)

    def reshape(self: Any, shape: ShapeLike, *lengths: int, copy: bool | None = None) -> Tensor:
        return mt.reshape(self, spread("reshape", (shape, *lengths)), copy=copy)

    def permute(self: Any, *axes: ShapeLike) -> Tensor:
        return mt.permute_dims(self, spread("permute", axes))

    def transpose(self: Any, axis0: int, axis1: int, /) -> Tensor:
        return mt.transpose(self, axis0, axis1)

    def flatten(self: Any, start_axis: int = 0, end_axis: int = -1) -> Tensor:
        return mt.flatten(self, start_axis, end_axis)

    def squeeze(self: Any, axis: Axes = None) -> Tensor:
        return mt.squeeze(self, axis)

    def unsqueeze(self: Any, axis: int) -> Tensor:
        return mt.unsqueeze(self, axis)

    def broadcast_to(self: Any, shape: ShapeLike) -> Tensor:
        return mt.broadcast_to(self, shape)

    def flip(self: Any, axis: Axes = None) -> Tensor:
        return mt.flip(self, axis)

    def moveaxis(self: Any, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
        return mt.moveaxis(self, source, destination)

    def roll(self: Any, shift: ShapeLike, axis: Axes = None) -> Tensor:
        return mt.roll(self, shift, axis)

    def tile(self: Any, repetitions: ShapeLike, /) -> Tensor:
        return mt.tile(self, repetitions)

    def take(self: Any, indices: Tensor, /, axis: int | None = None) -> Tensor:
        return mt.take(self, indices, axis)

    def split(self: Any, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
        return mt.split(self, sizes, axis)

    def chunk(self: Any, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
        return mt.chunk(self, chunks, axis)

    def gather(self: Any, axis: int, index: Tensor) -> Tensor:
        return mt.gather(self, axis, index)

    def scatter_add(self: Any, axis: int, index: Tensor, src: Tensor) -> Tensor:
        return mt.scatter_add(self, axis, index, src)

    def scatter(self: Any, axis: int, index: Tensor, src: Tensor | Number) -> Tensor:
        return mt.scatter(self, axis, index, src)

    def scatter_reduce(
        self: Any,
        axis: int,
        index: Tensor,
        src: Tensor,
        reduce: Reduce,
        *,
        include_self: bool = True,
    ) -> Tensor:
        return mt.scatter_reduce(self, axis, index, src, reduce, include_self=include_self)

    def index_add(
        self: Any, axis: int, index: Tensor, source: Tensor, *, alpha: Number = 1
    ) -> Tensor:
        return mt.index_add(self, axis, index, source, alpha=alpha)

    def index_copy(self: Any, axis: int, index: Tensor, source: Tensor) -> Tensor:
        return mt.index_copy(self, axis, index, source)

    def index_fill(self: Any, axis: int, index: Tensor, value: Tensor | Number) -> Tensor:
        return mt.index_fill(self, axis, index, value)

    def index_reduce(
        self: Any,
        axis: int,
        index: Tensor,
        source: Tensor,
        reduce: Reduce,
        *,
        include_self: bool = True,
    ) -> Tensor:
        return mt.index_reduce(self, axis, index, source, reduce, include_self=include_self)

    def masked_scatter(self: Any, mask: Tensor, source: Tensor) -> Tensor:
        return mt.masked_scatter(self, mask, source)

    def unfold(self: Any, axis: int, size: int, step: int) -> Tensor:
        return mt.unfold(self, axis, size, step)

    def diag(self: Any, diagonal: int = 0) -> Tensor:
        return mt.diag(self, diagonal)

    def diag_embed(self: Any, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
        return mt.diag_embed(self, offset, axis1, axis2)

    def tril(self: Any, *, k: int = 0) -> Tensor:
        return mt.tril(self, k=k)

    def triu(self: Any, *, k: int = 0) -> Tensor:
        return mt.triu(self, k=k)


def _read_only(x: Tensor) -> Tensor:
    x._data.flags.writeable = False
    return x
