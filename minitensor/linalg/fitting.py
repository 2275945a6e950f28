"""Least squares, and approximations of low rank."""

from __future__ import annotations

from typing import NamedTuple

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.linalg.factorisations import qr
from minitensor.linalg.lapack import adjoint
from minitensor.linalg.spectra import Pinv, SVDResult, pinv, svd, svdvals
from minitensor.ops.families import cast, conjugate, widened
from minitensor.ops.random import Generator
from minitensor.ops.views import matrices


class LstsqResult(NamedTuple):
    """The result of `lstsq`."""

    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def lstsq(A: Tensor, B: Tensor, /, rcond: float | None = None) -> LstsqResult:
    """The X of least norm among those that bring A @ X nearest to B, whatever the rank of A.

    B is a stack of matrices, or one vector, or a vector for each matrix of A. Singular values up
    to `rcond` times the largest count as zero; by default that is max(M, N) * eps. The residuals
    are each column's sum of squared errors.

    >>> points = mt.tensor([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> mt.linalg.lstsq(points, mt.tensor([1.0, 3.0, 5.0])).solution
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
    a, b = matrices("lstsq", A), as_tensor("lstsq", B)
    vectors = b.ndim == 1 or b.shape == a.shape[:-1]
    if not b.ndim or b.shape[-1 if vectors else -2] != a.shape[-2]:
        raise ShapeError(
            f"lstsq: a right side of shape {b.shape} does not suit matrices of {a.shape}"
        )
    dtype = mt.result_type(a, b, 1.0)
    eps = mt.finfo(dtypes.compute_dtype(dtype)).eps
    cutoff = max(a.shape[-2:]) * eps if rcond is None else eps if rcond < 0 else rcond  # as LAPACK
    a, b = (cast(x, mt.result_type(dtype, dtypes.float64)) for x in (a, b))
    b = b[..., None] if vectors else b
    if rcond is None:  # what is cut off is only rounding, which the gradient need not follow
        inverse = apply(Pinv(), a, mt.full((), cutoff, dtype=dtypes.float64))
    else:
        inverse = pinv(a, rtol=cutoff)
    values = svdvals(a)
    solution = inverse @ b
    # One step of refinement wins back what the explicit inverse loses to rounding.
    solution = solution + (inverse @ (b - a @ solution)).detach()
    errors = a @ solution - b
    residuals = mt.sum(errors * conjugate(errors), -2).real
    real = dtypes.real_dtype(dtype)
    return LstsqResult(
        cast(solution[..., 0] if vectors else solution, dtype),
        residuals.astype(real),
        mt.count_nonzero(values > cutoff * values[..., :1], -1),
        cast(values, real),
    )


@modes.full_precision
def svd_lowrank(
    x: Tensor, /, q: int = 6, niter: int = 2, *, generator: Generator | None = None
) -> SVDResult:
    """About the `q` largest singular values and their vectors, from random projections.

    Each of the `niter` passes over `x` sharpens them (Halko, Martinsson and Tropp, 2011).

    >>> mt.linalg.svd_lowrank(mt.randn(500, 300), 4).Vh.shape
    (4, 300)
    """
    x, dtype = widened(matrices("svd_lowrank", x))
    if as_int("svd_lowrank", q) < 1 or as_int("svd_lowrank", niter) < 0:
        raise ValueError(f"svd_lowrank: needs q > 0 and niter >= 0, got {q} and {niter}")
    shape = x.shape[-1], min(q, *x.shape[-2:])
    basis = qr(x @ mt.randn(shape, dtype=x.dtype, device=x.device, generator=generator)).Q
    for _ in range(niter):
        basis = qr(x @ qr(adjoint(x) @ basis).Q).Q
    u, s, vh = svd(adjoint(basis) @ x, full_matrices=False)
    return SVDResult(cast(basis @ u, dtype), cast(s, dtypes.real_dtype(dtype)), cast(vh, dtype))
