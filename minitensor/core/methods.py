"""The everyday functions, as methods. Each does what the function of its name does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import not_a_matrix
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
        """The absolute value, which is real. Its gradient at 0 is 0."""
        return mt.abs(self)

    def ceil(self: Any) -> Tensor:
        """The smallest integer that is not below x, in the same dtype."""
        return mt.ceil(self)

    def conj(self: Any) -> Tensor:
        """The complex conjugate."""
        return mt.conj(self)

    def cos(self: Any) -> Tensor:
        """The cosine, of radians."""
        return mt.cos(self)

    def erf(self: Any) -> Tensor:
        """The error function."""
        return mt.erf(self)

    def erfc(self: Any) -> Tensor:
        """1 - erf(x), accurate for large x."""
        return mt.erfc(self)

    def erfinv(self: Any) -> Tensor:
        """The inverse of `erf`. It is NaN outside [-1, 1]."""
        return mt.erfinv(self)

    def lgamma(self: Any) -> Tensor:
        """log|Γ(x)|. For a positive integer, it is the logarithm of (x - 1)!."""
        return mt.lgamma(self)

    def digamma(self: Any) -> Tensor:
        """The derivative of `lgamma`. It is -inf at 0, and NaN at the negative integers."""
        return mt.digamma(self)

    def logit(self: Any, eps: float | None = None) -> Tensor:
        """log(x / (1 - x)), the inverse of `sigmoid`. `eps` holds x in [eps, 1 - eps]."""
        return mt.logit(self, eps)

    def exp(self: Any) -> Tensor:
        """e to the power x."""
        return mt.exp(self)

    def expm1(self: Any) -> Tensor:
        """exp(x) - 1, accurate for small x."""
        return mt.expm1(self)

    def floor(self: Any) -> Tensor:
        """The largest integer that is not above x, in the same dtype."""
        return mt.floor(self)

    def isfinite(self: Any) -> Tensor:
        """Where a value is neither infinite nor NaN."""
        return mt.isfinite(self)

    def isinf(self: Any) -> Tensor:
        """Where a value, or either part of it, is infinite."""
        return mt.isinf(self)

    def isnan(self: Any) -> Tensor:
        """Where a value, or either part of it, is NaN."""
        return mt.isnan(self)

    def log(self: Any) -> Tensor:
        """The natural logarithm."""
        return mt.log(self)

    def log1p(self: Any) -> Tensor:
        """log(1 + x), accurate for small x."""
        return mt.log1p(self)

    def log2(self: Any) -> Tensor:
        """The logarithm to base 2."""
        return mt.log2(self)

    def log10(self: Any) -> Tensor:
        """The logarithm to base 10."""
        return mt.log10(self)

    def reciprocal(self: Any) -> Tensor:
        """1 / x."""
        return mt.reciprocal(self)

    def relu(self: Any) -> Tensor:
        """max(x, 0). NaN stays NaN, and the gradient at 0 is 0."""
        return mt.relu(self)

    def round(self: Any) -> Tensor:
        """The nearest integer, in the same dtype. Halves go to the even neighbour."""
        return mt.round(self)

    def rsqrt(self: Any) -> Tensor:
        """1 / sqrt(x)."""
        return mt.rsqrt(self)

    def sigmoid(self: Any) -> Tensor:
        """1 / (1 + exp(-x))."""
        return mt.sigmoid(self)

    def sign(self: Any) -> Tensor:
        """x / |x|, and 0 at 0."""
        return mt.sign(self)

    def sin(self: Any) -> Tensor:
        """The sine, of radians."""
        return mt.sin(self)

    def sqrt(self: Any) -> Tensor:
        """The square root; for complex numbers, the one whose real part is not negative."""
        return mt.sqrt(self)

    def square(self: Any) -> Tensor:
        """x * x."""
        return mt.square(self)

    def tan(self: Any) -> Tensor:
        """The tangent, of radians."""
        return mt.tan(self)

    def tanh(self: Any) -> Tensor:
        """The hyperbolic tangent."""
        return mt.tanh(self)

    def trunc(self: Any) -> Tensor:
        """x without its fraction, in the same dtype."""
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
        """The inverse cosine."""
        return mt.acos(self)

    def asin(self: Any) -> Tensor:
        """The inverse sine."""
        return mt.asin(self)

    def atan(self: Any) -> Tensor:
        """The inverse tangent."""
        return mt.atan(self)

    def cosh(self: Any) -> Tensor:
        """The hyperbolic cosine."""
        return mt.cosh(self)

    def sinh(self: Any) -> Tensor:
        """The hyperbolic sine."""
        return mt.sinh(self)

    def add(self: Any, other: Operand, /) -> Tensor:
        """x + other."""
        return mt.add(self, other)

    def subtract(self: Any, other: Operand, /) -> Tensor:
        """x - other."""
        return mt.subtract(self, other)

    def multiply(self: Any, other: Operand, /) -> Tensor:
        """x * other."""
        return mt.multiply(self, other)

    def divide(self: Any, other: Operand, /) -> Tensor:
        """x / other. Integers give float32."""
        return mt.divide(self, other)

    def pow(self: Any, other: Operand, /) -> Tensor:
        """x ** other. An integer to a negative power is truncated, so mostly 0."""
        return mt.pow(self, other)

    def maximum(self: Any, other: Operand, /) -> Tensor:
        """The larger of each pair, or NaN if either is. Equal values share the gradient."""
        return mt.maximum(self, other)

    def minimum(self: Any, other: Operand, /) -> Tensor:
        """The smaller of each pair, or NaN if either is. Equal values share the gradient."""
        return mt.minimum(self, other)

    def xlogy(self: Any, other: Operand, /) -> Tensor:
        """x * log(other); but 0 where x is 0, unless `other` is NaN."""
        return mt.xlogy(self, other)

    def fmod(self: Any, other: Operand, /) -> Tensor:
        """The remainder of x / other that has the sign of x, as in C."""
        return mt.fmod(self, other)

    def lerp(self: Any, end: Operand, /, weight: Operand) -> Tensor:
        """x + weight * (end - x). It is exact at the weights 0 and 1."""
        return mt.lerp(self, end, weight)

    def angle(self: Any) -> Tensor:
        """The angle of each complex number, from -π to π. A negative real number's is π."""
        return mt.angle(self)

    def isclose(
        self: Any,
        other: Operand,
        /,
        rtol: float = 1e-5,
        atol: float = 1e-8,
        equal_nan: bool = False,
    ) -> Tensor:
        """Where |x - other| <= atol + rtol * |other|. An infinity is close only to itself."""
        return mt.isclose(self, other, rtol, atol, equal_nan)

    def nan_to_num(
        self: Any, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
    ) -> Tensor:
        """`x` with numbers for NaN and the infinities: by default 0, and the dtype's limits."""
        return mt.nan_to_num(self, nan, posinf, neginf)

    def ldexp(self: Any, exponent: Tensor | Array | int) -> Tensor:
        """x * 2**exponent, exactly, with no overflow on the way. The exponent is an integer."""
        return mt.ldexp(self, exponent)

    def matmul(self: Any, other: Tensor | Array, /) -> Tensor:
        """x @ other. Axes before the last two broadcast; a vector is a row or a column."""
        return mt.matmul(self, other)

    def clip(self: Any, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`x` held between two bounds, either of which may be None."""
        return mt.clip(self, min, max)

    def masked_fill(self: Any, mask: Tensor, value: Operand) -> Tensor:
        """A copy of `x` with `value` wherever the mask is true."""
        return mt.masked_fill(self, mask, value)

    def softmax(self: Any, axis: int = -1) -> Tensor:
        """exp(x) / sum(exp(x)) along an axis, without overflow."""
        return mt.softmax(self, axis)

    def log_softmax(self: Any, axis: int = -1) -> Tensor:
        """log(softmax(x)) along an axis, accurate where the softmax would underflow."""
        return mt.log_softmax(self, axis)

    # Reductions

    def sum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """The sum, over all axes by default. Integers and booleans give 64-bit integers."""
        return mt.sum(self, axis, dtype=dtype, keepdims=keepdims)

    def prod(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """The product. Integers and booleans give int64, or uint64 if unsigned."""
        return mt.prod(self, axis, dtype=dtype, keepdims=keepdims)

    def mean(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The arithmetic mean, over all axes by default. Integers give float32."""
        return mt.mean(self, axis, keepdims=keepdims)

    def max(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The largest value, or NaN if there is one. Its position comes from `argmax`."""
        return mt.max(self, axis, keepdims=keepdims)

    def min(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The smallest value, or NaN if there is one. Its position comes from `argmin`."""
        return mt.min(self, axis, keepdims=keepdims)

    def all(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether every element is true, or not zero."""
        return mt.all(self, axis, keepdims=keepdims)

    def any(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether some element is true, or not zero."""
        return mt.any(self, axis, keepdims=keepdims)

    def logsumexp(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """log(sum(exp(x))), without overflow. Where it is infinite, its gradient is 0."""
        return mt.logsumexp(self, axis, keepdims=keepdims)

    def argmax(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The position of the first largest value, or first NaN; in row-major order if no axis."""
        return mt.argmax(self, axis, keepdims=keepdims)

    def argmin(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The position of the first smallest value, or first NaN; in row-major order if no axis."""
        return mt.argmin(self, axis, keepdims=keepdims)

    def var(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        """The variance, with divisor N - correction. `correction=1` gives the sample variance."""
        return mt.var(self, axis, correction=correction, keepdims=keepdims)

    def std(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        """The standard deviation, with divisor N - correction. PyTorch's is `correction=1`."""
        return mt.std(self, axis, correction=correction, keepdims=keepdims)

    def cumulative_sum(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        """The running sum along an axis, with the dtype that `sum` would have."""
        return mt.cumulative_sum(self, axis, dtype=dtype, include_initial=include_initial)

    def cumulative_prod(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        """The running product along an axis, with the dtype that `prod` would have."""
        return mt.cumulative_prod(self, axis, dtype=dtype, include_initial=include_initial)

    def nonzero(self: Any) -> tuple[Tensor, ...]:
        """The indices, one tensor for each axis, of the elements that are true or not zero."""
        return mt.nonzero(self)

    def sort(self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
        """The values, sorted along an axis. Equal values always keep their order."""
        return mt.sort(self, axis, descending=descending, stable=stable)

    def argsort(
        self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True
    ) -> Tensor:
        """The indices that sort `x` along an axis. Equal values always keep their order."""
        return mt.argsort(self, axis, descending=descending, stable=stable)

    def topk(
        self: Any, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
    ) -> ValuesAndIndices:
        """The `k` largest or smallest values along an axis, in order, and their indices."""
        return mt.topk(self, k, axis, largest, sorted)

    @overload
    def median(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
    @overload
    def median(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    def median(
        self: Any, axis: int | None = None, *, keepdims: bool = False
    ) -> Tensor | ValuesAndIndices:
        """The middle value, or the lower of the middle two. Along an axis, its index too."""
        return mt.median(self, axis, keepdims=keepdims)

    @overload
    def nanmedian(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
    @overload
    def nanmedian(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    def nanmedian(
        self: Any, axis: int | None = None, *, keepdims: bool = False
    ) -> Tensor | ValuesAndIndices:
        """`median` of the values that are not NaN."""
        return mt.nanmedian(self, axis, keepdims=keepdims)

    def quantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        """The value that lies the fraction `q` of the way through the sorted ones."""
        return mt.quantile(self, q, axis, keepdims=keepdims, interpolation=interpolation)

    def nanquantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        """`quantile` of the values that are not NaN."""
        return mt.nanquantile(self, q, axis, keepdims=keepdims, interpolation=interpolation)

    def kthvalue(self: Any, k: int, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        """The k-th smallest value along an axis, counted from 1, and its first index."""
        return mt.kthvalue(self, k, axis, keepdims=keepdims)

    def mode(self: Any, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        """The commonest value along an axis, or the smallest of those, and its last index."""
        return mt.mode(self, axis, keepdims=keepdims)

    def cummax(self: Any, axis: int) -> ValuesAndIndices:
        """The largest value so far along an axis, or NaN after one, and its latest index."""
        return mt.cummax(self, axis)

    def cummin(self: Any, axis: int) -> ValuesAndIndices:
        """The smallest value so far along an axis, or NaN after one, and its latest index."""
        return mt.cummin(self, axis)

    def logcumsumexp(self: Any, axis: int) -> Tensor:
        """log(cumulative_sum(exp(x))), without overflow."""
        return mt.logcumsumexp(self, axis)

    def nansum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """`sum` of the values that are not NaN."""
        return mt.nansum(self, axis, dtype=dtype, keepdims=keepdims)

    def nanmean(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """`mean` of the values that are not NaN; NaN if there are none."""
        return mt.nanmean(self, axis, dtype=dtype, keepdims=keepdims)

    def bincount(self: Any, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
        """How often each integer from 0 occurs in a vector; or the sum of its weights."""
        return mt.bincount(self, weights, minlength)

    # Shapes

    @property
    def T(self: Any) -> Tensor:
        """The transpose of a matrix."""
        if self._spec.ndim != 2:
            raise not_a_matrix("T", self.shape)
        return mt.matrix_transpose(self)

    @property
    def mT(self: Any) -> Tensor:
        """The transpose of each matrix in a stack."""
        if self.ndim < 2:
            raise not_a_matrix("mT", self.shape)
        return mt.matrix_transpose(self)

    def reshape(
        self: Any, shape: ShapeLike, *lengths: int | np.integer[Any], copy: bool | None = None
    ) -> Tensor:
        """The same elements in another shape, where one length may be -1. A view if it can be."""
        return mt.reshape(self, (shape, *lengths) if lengths else shape, copy=copy)  # type: ignore[arg-type]

    def permute(self: Any, *axes: ShapeLike) -> Tensor:
        """A view with the axes in the given order, as from `mt.permute_dims`."""
        return mt.permute_dims(self, spread("permute", axes))

    def transpose(self: Any, axis0: int, axis1: int, /) -> Tensor:
        """A view with two axes swapped."""
        return mt.transpose(self, axis0, axis1)

    def flatten(self: Any, start_axis: int = 0, end_axis: int = -1) -> Tensor:
        """`x` with the axes from `start_axis` to `end_axis`, inclusive, made one."""
        return mt.flatten(self, start_axis, end_axis)

    def squeeze(self: Any, axis: Axes = None) -> Tensor:
        """A view without the given axes, which must have length 1; by default, all that do."""
        return mt.squeeze(self, axis)

    def unsqueeze(self: Any, axis: int) -> Tensor:
        """A view with one new axis of length 1."""
        return mt.unsqueeze(self, axis)

    def broadcast_to(self: Any, shape: ShapeLike) -> Tensor:
        """A view that repeats `x` to fill a shape. If the shape changes, it is read-only."""
        return mt.broadcast_to(self, shape)

    def flip(self: Any, axis: Axes = None) -> Tensor:
        """A view with the elements reversed along some axes; by default all."""
        return mt.flip(self, axis)

    def moveaxis(self: Any, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
        """A view with some axes moved to new places, and the rest in their order."""
        return mt.moveaxis(self, source, destination)

    def roll(self: Any, shift: ShapeLike, axis: Axes = None) -> Tensor:
        """`x` with its elements moved along axes. What falls off one end comes in at the other."""
        return mt.roll(self, shift, axis)

    def tile(self: Any, repetitions: ShapeLike, /) -> Tensor:
        """Copies of `x` laid side by side, so many along each axis, counted from the last."""
        return mt.tile(self, repetitions)

    def take(self: Any, indices: Tensor, /, axis: int | None = None) -> Tensor:
        """The slices at some indices along an axis, which only a vector may leave out."""
        return mt.take(self, indices, axis)

    def split(self: Any, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of consecutive pieces: of the listed lengths, or of one length but for the last."""
        return mt.split(self, sizes, axis)

    def chunk(self: Any, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of at most `chunks` pieces of one length, but for a shorter last."""
        return mt.chunk(self, chunks, axis)

    def gather(self: Any, axis: int, index: Tensor) -> Tensor:
        """out[i, j] = x[index[i, j], j] for axis 0, and so on. The result has the index's shape."""
        return mt.gather(self, axis, index)

    def scatter_add(self: Any, axis: int, index: Tensor, src: Tensor) -> Tensor:
        """A copy of `x` with src[i, j] added at [index[i, j], j] for axis 0, and so on."""
        return mt.scatter_add(self, axis, index, src)

    def scatter(self: Any, axis: int, index: Tensor, src: Tensor | Number) -> Tensor:
        """A copy of `x` with src[i, j] written at [index[i, j], j] for axis 0, and so on."""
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
        """Like `scatter_add`, with "sum", "prod", "mean", "amax" or "amin" of what meets."""
        return mt.scatter_reduce(self, axis, index, src, reduce, include_self=include_self)

    def index_add(
        self: Any, axis: int, index: Tensor, source: Tensor, *, alpha: Number = 1
    ) -> Tensor:
        """A copy of `x` with alpha * source[i] added to x[index[i]] for axis 0, and so on."""
        return mt.index_add(self, axis, index, source, alpha=alpha)

    def index_copy(self: Any, axis: int, index: Tensor, source: Tensor) -> Tensor:
        """A copy of `x` with source[i] in place of x[index[i]] for axis 0, and so on."""
        return mt.index_copy(self, axis, index, source)

    def index_fill(self: Any, axis: int, index: Tensor, value: Tensor | Number) -> Tensor:
        """A copy of `x` with one value in the slices at some indices along an axis."""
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
        """Like `index_add`, with the reductions of `scatter_reduce`."""
        return mt.index_reduce(self, axis, index, source, reduce, include_self=include_self)

    def masked_scatter(self: Any, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the elements of `source`, one after another, where the mask is true."""
        return mt.masked_scatter(self, mask, source)

    def unfold(self: Any, axis: int, size: int, step: int) -> Tensor:
        """A view of the windows of `size` elements that begin every `step` along an axis."""
        return mt.unfold(self, axis, size, step)

    def diag(self: Any, diagonal: int = 0) -> Tensor:
        """A matrix with a vector on a diagonal; or a copy of a diagonal of a matrix."""
        return mt.diag(self, diagonal)

    def diag_embed(self: Any, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
        """Matrices, over two new axes, with the last axis on a diagonal and zeros elsewhere."""
        return mt.diag_embed(self, offset, axis1, axis2)

    def tril(self: Any, *, k: int = 0) -> Tensor:
        """Each matrix with zeros above its k-th diagonal."""
        return mt.tril(self, k=k)

    def triu(self: Any, *, k: int = 0) -> Tensor:
        """Each matrix with zeros below its k-th diagonal."""
        return mt.triu(self, k=k)


def _read_only(x: Tensor) -> Tensor:
    x._data.flags.writeable = False
    return x
