"""Linear systems, inverses and determinants."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Gradients, Keep
from minitensor.core.shapes import broadcast
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack, adjoint, run, square
from minitensor.ops.families import cast, conjugate
from minitensor.ops.primitive import gradients_of

_SINGULAR = "the matrix is singular; pinv gives a least-squares answer"


class Solve(Lapack):
    failure = _SINGULAR

    def infer(self, dtype: DType, a: Spec, b: Spec) -> Spec:
        return dense((*broadcast([a.shape[:-2], b.shape[:-2]]), *b.shape[-2:]), dtype)

    def solver(self, a: Array, b: Array) -> Any:
        return np.linalg.solve(a, b)

    def compute(self, a: Array, b: Array) -> Any:
        if math.prod(a.shape[:-2]) != 1 or b.ndim == 2 or not b.size:
            return self.solver(a, b)
        columns = np.moveaxis(b, -2, 0)  # with one matrix, a stack is just more columns
        found = self.solver(a.reshape(a.shape[-2:]), columns.reshape(len(columns), -1))
        return np.moveaxis(found.reshape(columns.shape), 0, -2)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients:
        of_b = apply(self, adjoint(a), grad)
        return lambda: -of_b @ adjoint(out), of_b


def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The x for which x1 @ x is x2, which is one vector or a stack of matrices.

    >>> mt.linalg.solve(2 * mt.eye(2), mt.tensor([2.0, 6.0]))
    tensor([1., 3.], shape=(2,), dtype=float32)
    """
    return solved("solve", lambda a, b: apply(Solve(), a, b), x1, x2)


def solved(
    name: str,
    solver: Callable[[Tensor, Tensor], Tensor],
    a: Tensor,
    b: Tensor,
    *,
    left: bool = True,
) -> Tensor:
    """`solver(a, b)` on checked matrices of one wide dtype; on their transposes if not `left`."""
    a, b = square(name, a), as_tensor(name, b)
    if not b.ndim or b.shape[-min(b.ndim, 2 if left else 1)] != a.shape[-1]:
        raise ShapeError(
            f"{name}: a right side of shape {b.shape} does not suit matrices of {a.shape}"
        )
    dtype = mt.result_type(a, b, 1.0)
    a, b = (cast(x, dtypes.compute_dtype(dtype)) for x in (a, b))
    if b.ndim == 1:
        return cast(solver(a if left else a.mT, b[:, None])[..., 0], dtype)
    return cast(_shared(solver, a, b) if left else _shared(solver, a.mT, b.mT).mT, dtype)


def _shared(solver: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """Right sides that share a matrix become its columns, so that it is factorised just once."""
    own = (1,) * (b.ndim - a.ndim) + a.shape[max(a.ndim - b.ndim, 0) : -2]
    axes = [axis - b.ndim for axis, n in enumerate(own) if n == 1 and b.shape[axis] > 1]
    if not axes:
        return solver(a, b)
    last, kept = range(-len(axes), 0), [1 if k in axes else b.shape[k] for k in range(-b.ndim, -1)]
    moved = mt.moveaxis(b, axes, last)
    tail = moved.shape[-len(axes) - 1 :]
    x = solver(a, moved.reshape(*kept, math.prod(tail)))
    others = [n for k, n in enumerate(x.shape[:-1], -x.ndim) if k not in axes]
    return mt.moveaxis(x.reshape(*others, *tail), last, axes).contiguous()


class Inv(Lapack):
    keeps = Keep.RESULT
    failure = _SINGULAR
    compute = staticmethod(np.linalg.inv)

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape, dtype)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        return (-adjoint(out) @ grad @ adjoint(out),)


def inv(x: Tensor, /) -> Tensor:
    """The inverse. A singular matrix raises LinAlgError."""
    return run(Inv(), square("inv", x))[0]


class Det(Lapack):
    keeps = Keep.OPERANDS
    compute = staticmethod(np.linalg.det)

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape[:-2], dtype)

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        return (grad[..., None, None] * conjugate(apply(Cofactors(), a)),)


class Cofactors(Lapack):
    """The derivative of the determinant. A singular matrix has no inverse, but it has this."""

    keeps = Keep.OPERANDS

    def infer(self, dtype: DType, a: Spec) -> Spec:
        return dense(a.shape, dtype)

    def compute(self, a: Array) -> Any:
        a = a.astype(np.result_type(a, np.float64))
        determinants = np.linalg.det(a)
        singular, unit = determinants == 0, np.eye(a.shape[-1])
        inverses = np.linalg.inv(np.where(singular[..., None, None], unit, a))
        result = determinants[..., None, None] * inverses.mT
        if singular.any():
            u, s, vh = np.linalg.svd(np.nan_to_num(a[singular]))
            others = np.where(unit, 1, s[:, None, :]).prod(-1)
            phases = np.linalg.det(u) * np.linalg.det(vh)
            result[singular] = phases[:, None, None] * ((u * others[:, None, :]) @ vh).conj()
        return result

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients:
        def definition(a: Tensor) -> Tensor:
            if mt.all((determinants := det(a)) != 0):
                return determinants[..., None, None] * inv(a).mT
            # As determinants, which differentiate again where an SVD would not.
            unit = mt.eye(a.shape[-1], dtype=a.dtype, device=a.device)
            return det(
                mt.where(unit[:, None, :, None] != 0, unit[:, None], a[..., None, None, :, :])
            )

        return gradients_of(definition, grad, [a])


def det(x: Tensor, /) -> Tensor:
    """The determinant."""
    return run(Det(), square("det", x))[0]


class Slogdet(Lapack):
    compute = staticmethod(np.linalg.slogdet)

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]:
        return dense(a.shape[:-2], dtype), dense(a.shape[:-2], dtypes.real_dtype(dtype))

    def vjp(self, grad: tuple[Tensor | None, ...], out: tuple[Tensor, ...], a: Tensor) -> Gradients:
        of_sign, of_log = grad
        scale = mt.zeros_like(out[1]) if of_log is None else of_log
        if of_sign is not None and a.dtype in dtypes.COMPLEX:
            scale = scale + 1j * mt.imag(mt.conj(out[0]) * of_sign)
        # The logarithm has no slope at a singular matrix: NaN there, and not in its neighbours.
        singular = (out[0] == 0)[..., None, None]
        inverse = inv(mt.where(singular, mt.eye(a.shape[-1], dtype=a.dtype, device=a.device), a))
        scale = scale[..., None, None]
        return (mt.where(singular & (scale != 0), mt.nan, scale * adjoint(inverse)),)


class SlogdetResult(NamedTuple):
    """The result of `slogdet`."""

    sign: Tensor
    logabsdet: Tensor


def slogdet(x: Tensor, /) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size, which does not overflow."""
    return SlogdetResult(*run(Slogdet(), square("slogdet", x)))
