"""Eigenvalues and singular values, and what is found from them.

A vector's sign, or its phase, is arbitrary. So a gradient has a meaning only if the loss does not
depend on that; and it is NaN if the loss uses the vectors of equal values.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Transform
from minitensor.core.shapes import broadcast
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.linalg.factorisations import leading_columns
from minitensor.linalg.lapack import (
    Lapack,
    adjoint,
    diagonal_matrix,
    hermitian_part,
    or_zeros,
    run,
    square,
)
from minitensor.linalg.solving import solve
from minitensor.ops.families import cast, nonzero_divisor, widened
from minitensor.ops.slices import diagonal
from minitensor.ops.views import matrices

_Grads: TypeAlias = tuple[Tensor | None, ...]


def _used(*grads: Tensor) -> Tensor:
    """Which vectors the loss depends on, as a row."""
    return mt.any(mt.concat(grads, axis=-2), -2, keepdims=True)


def _quotient(x: Tensor, divisor: Tensor, matters: Tensor) -> Tensor:
    """x / divisor. A divisor of 0 gives NaN, unless the loss does not use those vectors."""
    return x / mt.where((divisor == 0) & ~matters, 1, divisor)


def _over_gaps(x: Tensor, values: Tensor, used: Tensor) -> Tensor:
    """x[i, j] / (values[j] - values[i]) off the diagonal, and 0 on it."""
    off = ~mt.eye(values.shape[-1], dtype=dtypes.bool_, device=values.device)
    gaps = values[..., None, :] - values[..., :, None]
    return _quotient(mt.where(off, x, 0), gaps, (used | used.mT) & off)


class Spectral(Lapack):
    iterates = True


class Eigh(Spectral):
    compute = staticmethod(np.linalg.eigh)

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]:
        return dense(a.shape[:-1], dtypes.real_dtype(dtype)), dense(a.shape, dtype)

    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        values, vectors = out
        inner = diagonal_matrix(or_zeros(grad[0], values))
        if grad[1] is not None:
            turn = adjoint(vectors) @ grad[1]
            inner = inner + _over_gaps(0.5 * (turn - adjoint(turn)), values, _used(grad[1]))
        return (vectors @ inner @ adjoint(vectors),)


class Eigvalsh(Spectral):
    compute = staticmethod(np.linalg.eigvalsh)

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape[:-1], dtypes.real_dtype(dtype))

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        return Eigh().vjp((grad, None), run(Eigh(), a), a)


class Eig(Spectral):
    compute = staticmethod(np.linalg.eig)

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]:
        return dense(a.shape[:-1], dtypes.complex_dtype(dtype)), dense(
            a.shape, dtypes.complex_dtype(dtype)
        )

    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        values, vectors = out
        inner = diagonal_matrix(or_zeros(grad[0], values))
        if grad[1] is not None:
            turn = adjoint(vectors) @ grad[1]
            turn = turn - adjoint(vectors) @ (
                vectors * diagonal(turn).real[..., None, :]
            )  # unit length
            inner = inner + _over_gaps(turn, mt.conj(values), _used(grad[1]))
        return (solve(adjoint(vectors), inner @ adjoint(vectors)),)


class Eigvals(Spectral):
    compute = staticmethod(np.linalg.eigvals)

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape[:-1], dtypes.complex_dtype(dtype))


class EigResult(NamedTuple):
    """The result of `eig` and `eigh`. The vectors are columns, of unit length."""

    eigenvalues: Tensor
    eigenvectors: Tensor


def eigh(x: Tensor, /) -> EigResult:
    """The eigenvalues, in ascending order, and eigenvectors of the Hermitian part of `x`."""
    return EigResult(*run(Eigh(), hermitian_part(square("eigh", x))))


def eigvalsh(x: Tensor, /) -> Tensor:
    """The eigenvalues, in ascending order, of the Hermitian part of `x`."""
    return run(Eigvalsh(), hermitian_part(square("eigvalsh", x)))[0]


def eig(x: Tensor, /) -> EigResult:
    """The eigenvalues and eigenvectors of any square matrix. They are complex, and in no order."""
    return EigResult(*run(Eig(), square("eig", x)))


def eigvals(x: Tensor, /) -> Tensor:
    """The eigenvalues of any square matrix. They are complex, and in no order."""
    x = square("eigvals", x)
    # The gradient needs vectors in the same order, which a second call would not promise.
    return run(Eig() if x.requires_grad else Eigvals(), x)[0]


class Svd(Spectral):
    full_matrices: bool

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec, Spec]:
        *batch, m, n = a.shape
        k = min(m, n)
        across, down = (m, n) if self.full_matrices else (k, k)
        values = dense((*batch, k), dtypes.real_dtype(dtype))
        return dense((*batch, m, across), dtype), values, dense((*batch, down, n), dtype)

    def compute(self, a: Array) -> Any:
        return np.linalg.svd(a, self.full_matrices)

    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        s, k = out[1], min(a.shape[-2:])
        u, v = out[0][..., :k], adjoint(out[2])[..., :k]
        inner = diagonal_matrix(or_zeros(grad[1], s))
        if grad[0] is None and grad[2] is None:
            return (u @ inner @ adjoint(v),)
        of_u = leading_columns("svd", or_zeros(grad[0], out[0]), k)
        of_v = leading_columns("svd", adjoint(or_zeros(grad[2], out[2])), k)
        u_turn, v_turn = adjoint(u) @ of_u, adjoint(v) @ of_v
        u_skew, v_skew = u_turn - adjoint(u_turn), v_turn - adjoint(v_turn)
        row, column, used = s[..., None, :], s[..., :, None], _used(of_u, of_v)
        # In this form no singular value is squared, and the phases' share falls on the diagonal.
        inner = inner + 0.5 * (
            _over_gaps(u_skew + v_skew, s, used)
            + _quotient(u_skew - v_skew, row + column, used | used.mT)
        )
        total = u @ inner @ adjoint(v)
        if a.shape[-2] > k:
            total = total + _quotient(of_u - u @ u_turn, row, used) @ adjoint(v)
        if a.shape[-1] > k:
            total = total + u @ adjoint(_quotient(of_v - v @ v_turn, row, used))
        return (total,)


class Svdvals(Spectral):
    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense((*a.shape[:-2], min(a.shape[-2:])), dtypes.real_dtype(dtype))

    def compute(self, a: Array) -> Any:
        return np.linalg.svd(a, compute_uv=False)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        return Svd(False).vjp((None, grad, None), run(Svd(False), a), a)


class SVDResult(NamedTuple):
    """The result of `svd`."""

    U: Tensor
    S: Tensor
    Vh: Tensor


def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """Orthonormal U and Vh, and values S in descending order, with (U * S) @ Vh equal to `x`."""
    return SVDResult(*run(Svd(bool(full_matrices)), x))


def svdvals(x: Tensor, /) -> Tensor:
    """The singular values, in descending order."""
    return run(Svdvals(), x)[0]


def _tolerance(x: Tensor, rtol: float | Tensor | None) -> Tensor:
    """The share of the largest singular value below which one counts as zero."""
    default = max(x.shape[-2:]) * mt.finfo(x).eps
    return mt.asarray(
        default if rtol is None else rtol, dtype=dtypes.float64, device=x.device
    ).detach()


def matrix_rank(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """The number of singular values above `rtol` times the largest; by default max(M, N) * eps."""
    x, _ = widened(matrices("matrix_rank", x).detach())
    values = svdvals(x)
    return mt.count_nonzero(values > _tolerance(x, rtol)[..., None] * values[..., :1], -1)


class Pinv(Spectral):
    transforms = (Transform.CAST, Transform.NONE)

    def infer(self, dtype: DType, a: Spec, rtol: Spec) -> Spec:
        return dense((*broadcast([a.shape[:-2], rtol.shape]), a.shape[-1], a.shape[-2]), dtype)

    def compute(self, a: Array, rtol: Array) -> Any:
        u, s, vh = np.linalg.svd(a, full_matrices=False)
        inverted = np.where(s > rtol[..., None] * s[..., :1], 1 / s, 0)
        return (vh.conj().mT * inverted[..., None, :]) @ u.conj().mT

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, rtol: Tensor) -> Gradients:
        # Golub and Pereyra's formula, which holds while the rank stays the same.
        out_h, grad_h = adjoint(out), adjoint(grad)
        left, right = grad_h @ out @ out_h, out_h @ out @ grad_h
        return left - a @ (out @ left) + right - (right @ out) @ a - out_h @ grad @ out_h, None


def pinv(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero."""
    x, dtype = widened(matrices("pinv", x))
    if rtol is None or not (x.requires_grad and x.size):
        return cast(apply(Pinv(), x, _tolerance(x, rtol)), dtype)
    # Values that a larger tolerance cuts off are not zero, so the gradient must follow them too.
    u, s, vh = svd(x, full_matrices=False)
    kept = s > _tolerance(x, rtol)[..., None] * s[..., :1]
    if mt.all(kept | (s <= _tolerance(x, None) * s[..., :1])):
        return cast(apply(Pinv(), x, _tolerance(x, rtol)), dtype)
    inverted = mt.where(kept, 1 / nonzero_divisor(s), 0)
    with modes.full_precision:
        return cast((adjoint(vh) * inverted[..., None, :]) @ adjoint(u), dtype)
