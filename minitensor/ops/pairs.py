"""Measures of every pair of rows: distances, covariances and correlations."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Elementwise, Gradients, Keep
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, conjugate, nonzero_divisor
from minitensor.ops.views import matrices
from minitensor.scalar_math import Scalar

ComputeMode: TypeAlias = Literal[
    "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
]

BLOCK: int = 2**20  # about the most differences that are held at once


def cdist(
    x1: Tensor,
    x2: Tensor,
    /,
    p: float = 2.0,
    compute_mode: ComputeMode = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm of the difference of each row of x1 and each row of x2. Stacks broadcast.

    For p=2, a matrix product in float64 is much faster than the differences. By default it serves
    narrower dtypes with over 25 rows; `compute_mode` can demand or forbid it.

    >>> mt.cdist(mt.tensor([[0.0, 0.0]]), mt.tensor([[3.0, 4.0], [0.0, 1.0]]))
    tensor([[5., 1.]], shape=(1, 2), dtype=float32)
    """
    a, b = matrices("cdist", x1), matrices("cdist", x2)
    if a.shape[-1] != b.shape[-1]:
        raise ShapeError(f"cdist: the rows of shapes {a.shape} and {b.shape} differ in length")
    if not p >= 0:
        raise ValueError(f"cdist: p must not be negative, got {p}")
    modes = get_args(ComputeMode)
    if compute_mode not in modes:
        raise ValueError(f"cdist: compute_mode must be one of {modes}, not {compute_mode!r}")
    dtype = mt.result_type(a, b, 1.0)
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"cdist: {dtype} is not supported; concat the real and imaginary parts")
    pays = dtype is not dtypes.float64 and max(a.shape[-2], b.shape[-2]) > 25
    if (
        p == 2
        and a.size
        and b.size
        and (pays if compute_mode == modes[0] else compute_mode == modes[1])
    ):
        return cast(_by_product(cast(a, dtypes.float64), cast(b, dtypes.float64), dtype), dtype)
    a, b = (cast(x, dtypes.compute_dtype(dtype)) for x in (a, b))
    row = math.prod(mt.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:])
    # The longer of two axes goes last, where the loops are quick.
    axis = -2 if b.shape[-2] > b.shape[-1] else -1
    others = (b.mT if axis == -2 else b).contiguous()[..., None, :, :]
    blocks = mt.split(mt.unsqueeze(a, -3 - axis), max(BLOCK // max(row, 1), 1), -3)
    norms = [mt.linalg.vector_norm(block - others, axis, ord=p) for block in blocks]
    return cast(mt.concat(norms, -2), dtype)


class Distance(Elementwise):
    """|a - b| from |a|², |b|² and 2 a·b, in float64. Squares within `noise` of 0 are rounding."""

    dtype: DType

    keeps = Keep.RESULT

    @staticmethod
    def scalar(of_a: Scalar, of_b: Scalar, of_both: Scalar, noise: Scalar) -> Scalar:
        sizes = of_a + of_b
        square = sizes if sizes == math.inf else sizes - of_both
        return math.sqrt(0.0 if square < sizes * noise else square)

    def numpy(self, of_a: Array, of_b: Array, of_both: Array, noise: Array) -> Array:
        sizes = of_a + of_b
        squares = np.where(np.isinf(sizes), sizes, sizes - of_both)
        return np.asarray(np.sqrt(np.where(squares < sizes * noise, 0, squares)))

    def result_dtype(self, dtype: DType) -> DType:
        return self.dtype

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        # In float64, since the three terms' gradients cancel for points that lie close together.
        share = cast(grad / mt.where(out == 0, math.inf, 2 * out), dtypes.float64)
        return share, share, lambda: -share, None


def _by_product(a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    # Far from the origin, the terms would cancel.
    centre = mt.mean(mt.nan_to_num(b.detach(), 0, 0, 0), -2, keepdims=True)
    a, b = a - centre, b - centre
    sizes = mt.sum(a * a, -1)[..., :, None], mt.sum(b * b, -1)[..., None, :]
    noise = 2.0**-50 * math.sqrt(a.shape[-1])
    return apply(Distance(dtypes.compute_dtype(dtype)), *sizes, (2 * a) @ b.mT, noise)


def _weights(name: str, weights: Tensor, count: int) -> Tensor:
    weights = as_tensor("cov", weights)
    if weights.shape != (count,):
        raise ShapeError(
            f"cov: {count} observations need as many {name}, not shape {weights.shape}"
        )
    if name == "fweights" and weights.dtype in dtypes.FLOATING:
        raise DTypeError(f"cov: fweights count repeats, so they cannot be {weights.dtype}")
    require(weights >= 0, weights, f"cov: {name} must not be negative")
    return cast(weights, dtypes.float64)


def _variables(name: str, x: Tensor) -> Tensor:
    """As a matrix, in double precision."""
    if x.ndim > 2:
        raise ShapeError(f"{name}: expected a row for each variable, got shape {x.shape}")
    return cast(x.reshape((1,) * (2 - x.ndim) + x.shape), mt.result_type(x, dtypes.float64))


def _centred(rows: Tensor, may_overflow: bool) -> Tensor:
    if may_overflow:
        return rows - mt.mean(rows, 1, keepdims=True)
    return rows + mt.sum(rows, 1, keepdims=True) / -rows.shape[1]


def _rounded(matrix: Tensor, x: Tensor) -> Tensor:
    return cast(matrix[0, 0] if len(matrix) == 1 else matrix, mt.result_type(x, 1.0))


def cov(
    x: Tensor,
    /,
    *,
    correction: float = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of variables in rows, with divisor N - correction. One gives a 0-d result.

    `fweights` says how often each observation was made, and `aweights` how much it counts.

    >>> mt.cov(mt.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]))
    tensor([[ 1., -2.],
            [-2.,  4.]], shape=(2, 2), dtype=float32)
    """
    x = as_tensor("cov", x)
    rows = _variables("cov", x)
    count = rows.shape[1]
    if fweights is None and aweights is None and count > max(correction, 0):
        is_double = dtypes.real_dtype(x.dtype) is dtypes.float64  # whose sums may overflow
        rows, scale = _centred(rows, is_double), 1 / (count - correction)
        if is_double:
            return _rounded((rows * scale) @ conjugate(rows).T, x)
        return _rounded((rows @ conjugate(rows).T) * scale, x)
    weights = trust = mt.ones(count, dtype=dtypes.float64, device=x.device)
    if fweights is not None:
        weights = _weights("fweights", fweights, count)
    if aweights is not None:
        trust = _weights("aweights", aweights, count)
        weights = weights * trust
    total = mt.sum(weights)
    if count and (fweights is not None or aweights is not None):
        require(total > 0, total, "cov: the weights must have a positive sum")
    shares = weights / total
    rows = rows - mt.sum(rows * shares, 1, keepdims=True)
    freedom = total - correction * mt.sum(weights * trust) / total
    scaled = rows * (weights / mt.where(freedom > 0, freedom, math.nan))
    matrix = scaled @ conjugate(rows).T
    return _rounded(matrix if count else matrix + math.nan, x)


def corrcoef(x: Tensor, /) -> Tensor:
    """Pearson's correlations of variables in rows. A constant variable's are NaN.

    >>> mt.corrcoef(mt.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]))
    tensor([[ 1., -1.],
            [-1.,  1.]], shape=(2, 2), dtype=float32)
    """
    x = as_tensor("corrcoef", x)
    rows = _variables("corrcoef", x)
    is_double = x.dtype not in dtypes.FLOATING or dtypes.real_dtype(x.dtype) is dtypes.float64
    if is_double:  # this leaves a constant exactly 0; of narrower values the mean is exact anyway
        rows = rows - rows[:, :1].detach()
    rows = _centred(rows, is_double)
    if is_double:  # or the squares might overflow
        rows = rows / nonzero_divisor(mt.linalg.vector_norm(rows.detach(), 1, keepdims=True))
    products = rows @ conjugate(rows).T
    squares = mt.linalg.diagonal(products).real[:, None]
    lengths = mt.sqrt(nonzero_divisor(squares))
    matrix = mt.where((squares == 0) | (squares.T == 0), math.nan, products / lengths / lengths.T)
    return _rounded(matrix if x.dtype in dtypes.COMPLEX else mt.clip(matrix, -1, 1), x)
