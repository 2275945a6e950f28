"""Products and traces."""

from __future__ import annotations

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import square
from minitensor.linalg.solving import inv
from minitensor.ops.families import cast
from minitensor.ops.matmul import vectors_last
from minitensor.ops.views import diagonal, matrices


def cross(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The cross product of vectors of three elements along an axis. The other axes broadcast."""
    a, b = vectors_last("cross", x1, x2, axis)
    if a.shape[-1] != 3:
        raise ShapeError(f"cross: axis {axis} of shape {x1.shape} must have length 3")
    dtype = mt.result_type(a, b)
    a = cast(a, dtypes.compute_dtype(dtype))
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return cast(mt.stack(parts, axis), dtype)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The matrix of x1[i] * x2[j], for two vectors."""
    a, b = as_tensor("outer", x1), as_tensor("outer", x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ShapeError(f"outer: expected two vectors, got shapes {a.shape} and {b.shape}")
    return a[:, None] * b


def trace(x: Tensor, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of each matrix's diagonal, or of one above or below it."""
    return mt.sum(diagonal(matrices("trace", x), offset=offset), -1, dtype=dtype)


def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, if `n` is negative."""
    x, n = square("matrix_power", x), as_int("matrix_power", n)
    if n == 0:  # through `where`, so that the result keeps a history, with gradient 0
        return mt.where(True, mt.eye(x.shape[-1], dtype=x.dtype, device=x.device), x)
    power = cast(x, dtypes.compute_dtype(x.dtype))
    result = power = power if n > 0 else inv(power)
    for digit in bin(abs(n))[3:]:
        result = result @ result @ power if digit == "1" else result @ result
    return result.astype(x.dtype if x.dtype in dtypes.HALF else result.dtype, copy=result is x)
