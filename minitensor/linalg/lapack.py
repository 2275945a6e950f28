"""What the ops that run on NumPy's LAPACK share."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply_many
from minitensor.core.errors import LinAlgError, ShapeError
from minitensor.core.op import Keep, Op
from minitensor.core.promotion import Promote
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, conjugate, widened
from minitensor.ops.views import matrices


class Lapack(Op):
    promote = Promote.TO_FLOAT
    keeps = Keep.OPERANDS | Keep.RESULT
    failure: ClassVar[str] = "the computation did not converge"
    iterates: ClassVar[bool] = False  # if so, an infinity or a NaN could keep it going for ever

    def compute(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def fault(self, *arrays: Array) -> LinAlgError:
        return LinAlgError(f"{self.name}: {self.failure}")

    def numpy(self, *arrays: Array) -> Any:
        if self.iterates and not np.isfinite(arrays[0]).all():
            raise LinAlgError(f"{self.name}: the matrix holds an infinity or a NaN")
        try:
            return self.compute(*arrays)
        except np.linalg.LinAlgError:
            raise self.fault() from None


def run(op: Lapack, x: Tensor) -> tuple[Tensor, ...]:
    """The op's results for a stack of matrices. Half precision goes through float32."""
    x, dtype = widened(matrices(op.name, x))
    results = apply_many(op, x)
    return tuple(
        cast(out, dtype) if out.dtype is dtypes.float32 and dtype in dtypes.HALF else out
        for out in results
    )


def square(name: str, x: Tensor) -> Tensor:
    """An argument that must be a stack of square matrices."""
    x = matrices(name, x)
    if x.shape[-1] != x.shape[-2]:
        raise ShapeError(f"{name}: expected square matrices, got shape {x.shape}")
    return x


def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose."""
    return conjugate(x).mT


def hermitian_part(x: Tensor) -> Tensor:
    """(x + xᴴ) / 2, in a form that returns a Hermitian matrix exactly as it is."""
    return x + (0.5 * adjoint(x) - 0.5 * x)


def diagonal_matrix(values: Tensor) -> Tensor:
    """Matrices with these values on their diagonals."""
    return mt.where(
        mt.eye(values.shape[-1], dtype=dtypes.bool_, device=values.device), values[..., None, :], 0
    )


def or_zeros(grad: Tensor | None, out: Tensor) -> Tensor:
    """The gradient of a result that may not have been used."""
    return mt.zeros_like(out) if grad is None else grad
