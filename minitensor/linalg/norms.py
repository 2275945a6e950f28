"""Norms. None overflows or underflows on the way, and each has gradient 0 at 0."""

from __future__ import annotations

import math
from typing import Literal

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Axes, as_axes, as_axis
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import square
from minitensor.linalg.solving import inv, slogdet
from minitensor.linalg.spectra import svdvals
from minitensor.ops.families import cast, nonzero_divisor, widened
from minitensor.ops.statistics import ScaledDivide, root_mean_square
from minitensor.ops.views import matrices


def vector_norm(
    x: Tensor, /, axis: Axes = None, *, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """sum(|x| ** ord) ** (1 / ord) over some axes. Order 0 counts what is not zero.

    >>> mt.linalg.vector_norm(mt.tensor([3e30, 4e30]))
    tensor(5.e+30, shape=(), dtype=float32)
    """
    if isinstance(ord, str) or math.isnan(ord):
        raise ValueError(f"vector_norm: ord must be a number, not {ord!r}")
    x, dtype = widened(as_tensor("vector_norm", x))
    axes = as_axes("vector_norm", axis, x.ndim)
    if ord == 2:
        return cast(root_mean_square(x, axes, keepdims), dtypes.real_dtype(dtype))
    result = _power_norm(mt.abs(x), axes, ord)
    return cast(result if keepdims else mt.squeeze(result, axes), dtypes.real_dtype(dtype))


def _power_norm(sizes: Tensor, axes: tuple[int, ...], order: float) -> Tensor:
    if order == 0:
        return mt.sum(mt.where(mt.isnan(sizes), 1, mt.sign(sizes)), axes, keepdims=True)
    if order == 1 or (not sizes.size and order > 0):
        return mt.sum(sizes, axes, keepdims=True)
    extreme = (mt.max if order > 0 else mt.min)(sizes, axes, keepdims=True)
    if math.isinf(order):
        return extreme
    # Scaled by the element that counts most. If that is 0 or infinite, it is the answer.
    settled, zeros = (extreme == 0) | mt.isinf(extreme), sizes == 0
    scale = mt.where(settled, 1, extreme.detach())
    powers = mt.where(zeros & ~settled, 0, mt.where(settled | zeros, 1, sizes / scale) ** order)
    total = mt.sum(powers, axes, keepdims=True)
    # For an order near 0, the root alone may be out of single precision's range.
    return mt.where(settled, extreme, scale * cast(total, dtypes.float64) ** (1 / order))


def matrix_norm(
    x: Tensor, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Tensor:
    """A norm of each matrix.

    "fro" is the root of the sum of squares and "nuc" the sum of the singular values. 1, inf and 2
    are the largest column sum, row sum and singular value; -1, -inf and -2 are the smallest.
    """
    x, dtype = widened(matrices("matrix_norm", x))
    if ord is None or ord == "fro":
        result = vector_norm(x, (-2, -1))
    elif ord == "nuc":
        result = mt.sum(svdvals(x), -1)
    elif ord in (1, -1, 2, -2, math.inf, -math.inf):
        values = svdvals(x) if abs(ord) == 2 else mt.sum(mt.abs(x), -2 if abs(ord) == 1 else -1)
        result = vector_norm(values, -1, ord=math.copysign(math.inf, ord))
    else:
        raise ValueError(f"matrix_norm: ord must be 'fro', 'nuc', ±1, ±2 or ±inf, not {ord!r}")
    return cast(result[..., None, None] if keepdims else result, dtypes.real_dtype(dtype))


def renorm(x: Tensor, /, p: float, axis: int, maxnorm: float) -> Tensor:
    """`x` with each slice along an axis scaled down, if need be, to a `p`-norm of `maxnorm`.

    >>> mt.renorm(mt.tensor([[6.0, 8.0], [3.0, 0.0]]), 2, 0, 5.0)
    tensor([[3., 4.],
            [3., 0.]], shape=(2, 2), dtype=float32)
    """
    x, dtype = widened(as_tensor("renorm", x))
    axis = as_axis("renorm", axis, x.ndim)
    if not (p > 0 and maxnorm >= 0):
        raise ValueError(f"renorm: needs p > 0 and maxnorm >= 0, got {p} and {maxnorm}")
    others = [other for other in range(x.ndim) if other != axis]
    norms = vector_norm(x, others, keepdims=True, ord=p)
    is_long = norms > maxnorm
    over, times = mt.where(is_long, norms, 1), mt.where(is_long, maxnorm, mt.ones_like(norms))
    return cast(
        apply(ScaledDivide(), x, over, times) if x.dtype in dtypes.REAL else x / over * times, dtype
    )


def norm(
    x: Tensor,
    /,
    ord: float | Literal["fro", "nuc"] | None = None,
    axis: Axes = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """`vector_norm` over one axis, or `matrix_norm` over two; by default over all that `x` has.

    With no `ord` it is the root of the sum of squares, over any axes.

    >>> mt.linalg.norm(mt.tensor([[3.0, 4.0], [0.0, 1.0]]), axis=1)
    tensor([5., 1.], shape=(2,), dtype=float32)
    """
    x = as_tensor("norm", x)
    axes = as_axes("norm", axis, x.ndim)
    if ord is None:
        return vector_norm(x, axes, keepdims=keepdims)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(x, axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ShapeError(
            f"norm: ord={ord!r} does not suit the axes {axes} of shape {x.shape}; give two axes "
            "for a matrix norm, or use vector_norm"
        )
    result = matrix_norm(mt.moveaxis(x, axes, (-2, -1)), ord=ord)
    return mt.expand_dims(result, axes) if keepdims else result


def cond(x: Tensor, /, p: float | Literal["fro", "nuc"] | None = None) -> Tensor:
    """The condition number in a matrix norm, by default 2. A singular matrix's is infinite.

    >>> mt.linalg.cond(mt.tensor([[4.0, 0.0], [0.0, 0.5]]))
    tensor(8., shape=(), dtype=float32)
    """
    x, dtype = widened(matrices("cond", x))
    if not min(x.shape[-2:]):
        raise ShapeError(f"cond: matrices of shape {x.shape} are empty, so there is no answer")
    if p is None or p in (2, -2):
        values = svdvals(x)
        top, bottom = values[..., 0], values[..., -1]
        ratio = mt.where(bottom == 0, math.inf, top / nonzero_divisor(bottom))
        return cast(1 / ratio if p == -2 else ratio, dtypes.real_dtype(dtype))
    singular = slogdet(square("cond", x).detach()).sign == 0
    unit = mt.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    inverse = inv(mt.where(singular[..., None, None], unit, x))
    product = matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p)
    return cast(mt.where(singular, math.inf, product), dtypes.real_dtype(dtype))
