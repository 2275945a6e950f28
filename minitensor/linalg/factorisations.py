"""The Cholesky and QR factorisations."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core.dtypes import DType
from minitensor.core.errors import AutogradError
from minitensor.core.op import Gradients, Keep
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import (
    Lapack,
    adjoint,
    diagonal_matrix,
    hermitian_part,
    or_zeros,
    run,
    square,
)
from minitensor.linalg.triangular import solve_triangular
from minitensor.ops.checks import require
from minitensor.ops.slices import diagonal


def mirrored(x: Tensor) -> Tensor:
    """The Hermitian matrix that has the lower triangle of `x`."""
    below = mt.tril(x, k=-1)
    return below + adjoint(below) + diagonal_matrix(diagonal(x).real)


def _over(x: Tensor, lower: Tensor) -> Tensor:
    """x @ inv(lower)."""
    return solve_triangular(lower, x, upper=False, left=False)


class Cholesky(Lapack):
    keeps = Keep.RESULT
    failure = "the matrix is not positive definite; adding a little to its diagonal may help"
    compute = staticmethod(np.linalg.cholesky)

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape, dtype)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        inner = 0.5 * mirrored(adjoint(out) @ grad)
        return (_over(solve_triangular(adjoint(out), inner, upper=True), out),)


def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """The lower triangular L with L @ Lᴴ equal to the Hermitian part of `x`; or Lᴴ if `upper`."""
    (lower,) = run(Cholesky(), hermitian_part(square("cholesky", x)))
    return adjoint(lower) if upper else lower


class Qr(Lapack):
    mode: Literal["reduced", "complete"]

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]:
        *batch, m, n = a.shape
        k = m if self.mode == "complete" else min(m, n)
        return dense((*batch, m, k), dtype), dense((*batch, k, n), dtype)

    def compute(self, a: Array) -> Any:
        return np.linalg.qr(a, self.mode)

    def vjp(self, grad: tuple[Tensor | None, ...], out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        (q, r), k = out, min(a.shape[-2:])
        of_q, of_r = or_zeros(grad[0], q), or_zeros(grad[1], r)
        q, of_q = q[..., :k], leading_columns("qr", of_q, k)
        # A wide matrix is a square one, followed by columns that are only multiplied by Qᴴ.
        of_rest = of_r[..., :k, k:]
        of_q = of_q + a[..., k:] @ adjoint(of_rest)
        r, of_r = r[..., :k, :k], of_r[..., :k, :k]
        inner = mirrored(r @ adjoint(of_r) - adjoint(of_q) @ q)
        return (mt.concat([_over(of_q + q @ inner, adjoint(r)), q @ of_rest], axis=-1),)


def leading_columns(name: str, grad: Tensor, count: int) -> Tensor:
    """The gradient of a full basis's first columns. The others are arbitrary, so must be unused."""
    if count < grad.shape[-1]:
        rule = (
            f"{name}: use the reduced form; the vectors that only complete the basis are not "
            "unique, so their gradient must be 0"
        )
        require(grad[..., count:] == 0, grad[..., count:], rule, AutogradError)
    return grad[..., :count]


class QRResult(NamedTuple):
    """The result of `qr`."""

    Q: Tensor
    R: Tensor


def qr(x: Tensor, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Orthonormal columns Q and an upper triangular R with Q @ R equal to `x`."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode must be 'reduced' or 'complete', not {mode!r}")
    return QRResult(*run(Qr(mode), x))
