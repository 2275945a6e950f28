# Made from the source by tools/make_stubs.py.
"""The everyday functions, as methods. Each does what the function of its name does."""

from collections.abc import Sequence
from typing import Any, overload
import numpy as np
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Axes, ShapeLike
from minitensor.core.spec import Array
from minitensor.core.spellings import AbsentMethods
from minitensor.core.value import Value
from minitensor.core.tensor import Number, Operand, Tensor
from minitensor.ops.ranks import Interpolation
from minitensor.ops.scattering import Reduce
from minitensor.ops.sorting import ValuesAndIndices

class Methods(Value, AbsentMethods):
    """A base of Tensor, and of nothing else; `self` is always a Tensor."""

    __slots__ = ()

    def abs(self: Any) -> Tensor:
        """The absolute value, which is real. Its gradient at 0 is 0."""

    def ceil(self: Any) -> Tensor:
        """The smallest integer that is not below x, in the same dtype."""

    def conj(self: Any) -> Tensor:
        """The complex conjugate."""

    def cos(self: Any) -> Tensor:
        """The cosine, of radians."""

    def erf(self: Any) -> Tensor:
        """The error function."""

    def erfc(self: Any) -> Tensor:
        """1 - erf(x), accurate for large x."""

    def erfinv(self: Any) -> Tensor:
        """The inverse of `erf`. It is NaN outside [-1, 1]."""

    def lgamma(self: Any) -> Tensor:
        """log|Γ(x)|. For a positive integer, it is the logarithm of (x - 1)!."""

    def digamma(self: Any) -> Tensor:
        """The derivative of `lgamma`. It is -inf at 0, and NaN at the negative integers."""

    def logit(self: Any, eps: float | None = None) -> Tensor:
        """log(x / (1 - x)), the inverse of `sigmoid`. `eps` holds x in [eps, 1 - eps]."""

    def exp(self: Any) -> Tensor:
        """e to the power x."""

    def expm1(self: Any) -> Tensor:
        """exp(x) - 1, accurate for small x."""

    def floor(self: Any) -> Tensor:
        """The largest integer that is not above x, in the same dtype."""

    def isfinite(self: Any) -> Tensor:
        """Where a value is neither infinite nor NaN."""

    def isinf(self: Any) -> Tensor:
        """Where a value, or either part of it, is infinite."""

    def isnan(self: Any) -> Tensor:
        """Where a value, or either part of it, is NaN."""

    def log(self: Any) -> Tensor:
        """The natural logarithm."""

    def log1p(self: Any) -> Tensor:
        """log(1 + x), accurate for small x."""

    def log2(self: Any) -> Tensor:
        """The logarithm to base 2."""

    def log10(self: Any) -> Tensor:
        """The logarithm to base 10."""

    def reciprocal(self: Any) -> Tensor:
        """1 / x."""

    def relu(self: Any) -> Tensor:
        """max(x, 0). NaN stays NaN, and the gradient at 0 is 0."""

    def round(self: Any) -> Tensor:
        """The nearest integer, in the same dtype. Halves go to the even neighbour."""

    def rsqrt(self: Any) -> Tensor:
        """1 / sqrt(x)."""

    def sigmoid(self: Any) -> Tensor:
        """1 / (1 + exp(-x))."""

    def sign(self: Any) -> Tensor:
        """x / |x|, and 0 at 0."""

    def sin(self: Any) -> Tensor:
        """The sine, of radians."""

    def sqrt(self: Any) -> Tensor:
        """The square root; for complex numbers, the one whose real part is not negative."""

    def square(self: Any) -> Tensor:
        """x * x."""

    def tan(self: Any) -> Tensor:
        """The tangent, of radians."""

    def tanh(self: Any) -> Tensor:
        """The hyperbolic tangent."""

    def trunc(self: Any) -> Tensor:
        """x without its fraction, in the same dtype."""

    @property
    def real(self: Any) -> Tensor:
        """The real parts. Of a complex tensor they are a copy, so they are read-only."""

    @property
    def imag(self: Any) -> Tensor:
        """A read-only copy of the imaginary parts."""

    def acos(self: Any) -> Tensor:
        """The inverse cosine."""

    def asin(self: Any) -> Tensor:
        """The inverse sine."""

    def atan(self: Any) -> Tensor:
        """The inverse tangent."""

    def cosh(self: Any) -> Tensor:
        """The hyperbolic cosine."""

    def sinh(self: Any) -> Tensor:
        """The hyperbolic sine."""

    def add(self: Any, other: Operand, /) -> Tensor:
        """x + other."""

    def subtract(self: Any, other: Operand, /) -> Tensor:
        """x - other."""

    def multiply(self: Any, other: Operand, /) -> Tensor:
        """x * other."""

    def divide(self: Any, other: Operand, /) -> Tensor:
        """x / other. Integers give float32."""

    def pow(self: Any, other: Operand, /) -> Tensor:
        """x ** other. An integer to a negative power is truncated, so mostly 0."""

    def maximum(self: Any, other: Operand, /) -> Tensor:
        """The larger of each pair, or NaN if either is. Equal values share the gradient."""

    def minimum(self: Any, other: Operand, /) -> Tensor:
        """The smaller of each pair, or NaN if either is. Equal values share the gradient."""

    def xlogy(self: Any, other: Operand, /) -> Tensor:
        """x * log(other); but 0 where x is 0, unless `other` is NaN."""

    def fmod(self: Any, other: Operand, /) -> Tensor:
        """The remainder of x / other that has the sign of x, as in C."""

    def lerp(self: Any, end: Operand, /, weight: Operand) -> Tensor:
        """x + weight * (end - x). It is exact at the weights 0 and 1."""

    def angle(self: Any) -> Tensor:
        """The angle of each complex number, from -π to π. A negative real number's is π."""

    def isclose(
        self: Any,
        other: Operand,
        /,
        rtol: float = 1e-05,
        atol: float = 1e-08,
        equal_nan: bool = False,
    ) -> Tensor:
        """Where |x - other| <= atol + rtol * |other|. An infinity is close only to itself."""

    def nan_to_num(
        self: Any, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
    ) -> Tensor:
        """`x` with numbers for NaN and the infinities: by default 0, and the dtype's limits."""

    def ldexp(self: Any, exponent: Tensor | Array | int) -> Tensor:
        """x * 2**exponent, exactly, with no overflow on the way. The exponent is an integer."""

    def matmul(self: Any, other: Tensor | Array, /) -> Tensor:
        """x @ other. Axes before the last two broadcast; a vector is a row or a column."""

    def clip(self: Any, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`x` held between two bounds, either of which may be None."""

    def masked_fill(self: Any, mask: Tensor, value: Operand) -> Tensor:
        """A copy of `x` with `value` wherever the mask is true."""

    def softmax(self: Any, axis: int = -1) -> Tensor:
        """exp(x) / sum(exp(x)) along an axis, without overflow."""

    def log_softmax(self: Any, axis: int = -1) -> Tensor:
        """log(softmax(x)) along an axis, accurate where the softmax would underflow."""

    def sum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """The sum, over all axes by default. Integers and booleans give 64-bit integers."""

    def prod(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """The product. Integers and booleans give int64, or uint64 if unsigned."""

    def mean(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The arithmetic mean, over all axes by default. Integers give float32."""

    def max(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The largest value, or NaN if there is one. Its position comes from `argmax`."""

    def min(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """The smallest value, or NaN if there is one. Its position comes from `argmin`."""

    def all(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether every element is true, or not zero."""

    def any(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """Whether some element is true, or not zero."""

    def logsumexp(self: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        """log(sum(exp(x))), without overflow. Where it is infinite, its gradient is 0."""

    def argmax(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The position of the first largest value, or first NaN; in row-major order if no axis."""

    def argmin(self: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """The position of the first smallest value, or first NaN; in row-major order if no axis."""

    def var(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        """The variance, with divisor N - correction. `correction=1` gives the sample variance."""

    def std(
        self: Any, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
    ) -> Tensor:
        """The standard deviation, with divisor N - correction. PyTorch's is `correction=1`."""

    def cumulative_sum(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        """The running sum along an axis, with the dtype that `sum` would have."""

    def cumulative_prod(
        self: Any,
        axis: int | None = None,
        *,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        """The running product along an axis, with the dtype that `prod` would have."""

    def nonzero(self: Any) -> tuple[Tensor, ...]:
        """The indices, one tensor for each axis, of the elements that are true or not zero."""

    def sort(self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
        """The values, sorted along an axis. Equal values always keep their order."""

    def argsort(
        self: Any, axis: int = -1, *, descending: bool = False, stable: bool = True
    ) -> Tensor:
        """The indices that sort `x` along an axis. Equal values always keep their order."""

    def topk(
        self: Any, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
    ) -> ValuesAndIndices:
        """The `k` largest or smallest values along an axis, in order, and their indices."""

    @overload
    def median(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor:
        """The middle value, or the lower of the middle two. Along an axis, its index too."""

    @overload
    def median(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    @overload
    def nanmedian(self: Any, axis: None = None, *, keepdims: bool = False) -> Tensor:
        """`median` of the values that are not NaN."""

    @overload
    def nanmedian(self: Any, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
    def quantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        """The value that lies the fraction `q` of the way through the sorted ones."""

    def nanquantile(
        self: Any,
        q: float | Sequence[float] | Tensor,
        axis: Axes = None,
        *,
        keepdims: bool = False,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        """`quantile` of the values that are not NaN."""

    def kthvalue(self: Any, k: int, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        """The k-th smallest value along an axis, counted from 1, and its first index."""

    def mode(self: Any, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
        """The commonest value along an axis, or the smallest of those, and its last index."""

    def cummax(self: Any, axis: int) -> ValuesAndIndices:
        """The largest value so far along an axis, or NaN after one, and its latest index."""

    def cummin(self: Any, axis: int) -> ValuesAndIndices:
        """The smallest value so far along an axis, or NaN after one, and its latest index."""

    def logcumsumexp(self: Any, axis: int) -> Tensor:
        """log(cumulative_sum(exp(x))), without overflow."""

    def nansum(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """`sum` of the values that are not NaN."""

    def nanmean(
        self: Any, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Tensor:
        """`mean` of the values that are not NaN; NaN if there are none."""

    def bincount(self: Any, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
        """How often each integer from 0 occurs in a vector; or the sum of its weights."""

    @property
    def T(self: Any) -> Tensor:
        """The transpose of a matrix."""

    @property
    def mT(self: Any) -> Tensor:
        """The transpose of each matrix in a stack."""

    def reshape(
        self: Any, shape: ShapeLike, *lengths: int | np.integer[Any], copy: bool | None = None
    ) -> Tensor:
        """The same elements in another shape, where one length may be -1. A view if it can be."""

    def permute(self: Any, *axes: ShapeLike) -> Tensor:
        """A view with the axes in the given order, as from `mt.permute_dims`."""

    def transpose(self: Any, axis0: int, axis1: int, /) -> Tensor:
        """A view with two axes swapped."""

    def flatten(self: Any, start_axis: int = 0, end_axis: int = -1) -> Tensor:
        """`x` with the axes from `start_axis` to `end_axis`, inclusive, made one."""

    def squeeze(self: Any, axis: Axes = None) -> Tensor:
        """A view without the given axes, which must have length 1; by default, all that do."""

    def unsqueeze(self: Any, axis: int) -> Tensor:
        """A view with one new axis of length 1."""

    def broadcast_to(self: Any, shape: ShapeLike) -> Tensor:
        """A view that repeats `x` to fill a shape. If the shape changes, it is read-only."""

    def flip(self: Any, axis: Axes = None) -> Tensor:
        """A view with the elements reversed along some axes; by default all."""

    def moveaxis(self: Any, source: ShapeLike, destination: ShapeLike, /) -> Tensor:
        """A view with some axes moved to new places, and the rest in their order."""

    def roll(self: Any, shift: ShapeLike, axis: Axes = None) -> Tensor:
        """`x` with its elements moved along axes. What falls off one end comes in at the other."""

    def tile(self: Any, repetitions: ShapeLike, /) -> Tensor:
        """Copies of `x` laid side by side, so many along each axis, counted from the last."""

    def take(self: Any, indices: Tensor, /, axis: int | None = None) -> Tensor:
        """The slices at some indices along an axis, which only a vector may leave out."""

    def split(self: Any, sizes: ShapeLike, /, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of consecutive pieces: of the listed lengths, or of one length but for the last."""

    def chunk(self: Any, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of at most `chunks` pieces of one length, but for a shorter last."""

    def gather(self: Any, axis: int, index: Tensor) -> Tensor:
        """out[i, j] = x[index[i, j], j] for axis 0, and so on. The result has the index's shape."""

    def scatter_add(self: Any, axis: int, index: Tensor, src: Tensor) -> Tensor:
        """A copy of `x` with src[i, j] added at [index[i, j], j] for axis 0, and so on."""

    def scatter(self: Any, axis: int, index: Tensor, src: Tensor | Number) -> Tensor:
        """A copy of `x` with src[i, j] written at [index[i, j], j] for axis 0, and so on."""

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

    def index_add(
        self: Any, axis: int, index: Tensor, source: Tensor, *, alpha: Number = 1
    ) -> Tensor:
        """A copy of `x` with alpha * source[i] added to x[index[i]] for axis 0, and so on."""

    def index_copy(self: Any, axis: int, index: Tensor, source: Tensor) -> Tensor:
        """A copy of `x` with source[i] in place of x[index[i]] for axis 0, and so on."""

    def index_fill(self: Any, axis: int, index: Tensor, value: Tensor | Number) -> Tensor:
        """A copy of `x` with one value in the slices at some indices along an axis."""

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

    def masked_scatter(self: Any, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the elements of `source`, one after another, where the mask is true."""

    def unfold(self: Any, axis: int, size: int, step: int) -> Tensor:
        """A view of the windows of `size` elements that begin every `step` along an axis."""

    def diag(self: Any, diagonal: int = 0) -> Tensor:
        """A matrix with a vector on a diagonal; or a copy of a diagonal of a matrix."""

    def diag_embed(self: Any, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
        """Matrices, over two new axes, with the last axis on a diagonal and zeros elsewhere."""

    def tril(self: Any, *, k: int = 0) -> Tensor:
        """Each matrix with zeros above its k-th diagonal."""

    def triu(self: Any, *, k: int = 0) -> Tensor:
        """Each matrix with zeros below its k-th diagonal."""

def _read_only(x: Tensor) -> Tensor: ...
