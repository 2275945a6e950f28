"""Measures of every pair of rows: distances, covariances and correlations."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias, get_args

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, conjugate, nonzero_divisor
from minitensor.ops.views import matrices

ComputeMode: TypeAlias = Literal[
    "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
]

BLOCK: int = 2**22  # about the most differences that are held at once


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
        return cast(_by_product(cast(a, dtypes.float64), cast(b, dtypes.float64)), dtype)
    a, b = (cast(x, dtypes.compute_dtype(dtype)) for x in (a, b))
    row = math.prod(mt.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:])
    blocks = mt.split(a, max(BLOCK // max(row, 1), 1), -2)
    return cast(mt.concat([_by_differences(block, b, p) for block in blocks], -2), dtype)


def _by_differences(a: Tensor, b: Tensor, p: float) -> Tensor:
    return mt.linalg.vector_norm(a[..., :, None, :] - b[..., None, :, :], -1, ord=p)


def _by_product(a: Tensor, b: Tensor) -> Tensor:
    # Far from the origin, the terms would cancel.
    centre = mt.mean(mt.nan_to_num(b.detach(), 0, 0, 0), -2, keepdims=True)
    a, b = a - centre, b - centre
    sizes = mt.sum(a * a, -1)[..., :, None] + mt.sum(b * b, -1)[..., None, :]
    squares = mt.where(mt.isinf(sizes), sizes, sizes - (2 * a) @ b.mT)
    same = (squares < sizes * (2.0**-50 * math.sqrt(a.shape[-1]))) | (
        squares == 0
    )  # but for rounding
    return mt.where(same, 0, mt.sqrt(mt.where(same, 1, squares)))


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
    rows = rows - rows[:, :1].detach()  # which leaves a constant exactly 0
    rows = rows - mt.mean(rows, 1, keepdims=True)
    lengths = mt.linalg.vector_norm(rows, 1, keepdims=True)
    units = rows / nonzero_divisor(lengths)
    matrix = mt.where((lengths == 0) | (lengths.T == 0), math.nan, units @ conjugate(units).T)
    return _rounded(matrix if x.dtype in dtypes.COMPLEX else mt.clip(matrix, -1, 1), x)
