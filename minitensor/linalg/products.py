"""Products and traces."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import adjoint, square
from minitensor.linalg.solving import inv
from minitensor.linalg.triangular import solve_triangular
from minitensor.ops.families import cast, conjugate
from minitensor.ops.matmul import vectors_last
from minitensor.ops.slices import diagonal
from minitensor.ops.views import matrices, tensor_list


class Cross(Op):
    """Only the history of a cross product, whose gradients are two more of them."""

    axis: int  # of the result. The operands have their vectors last

    keeps = Keep.OTHERS

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients:
        grad = mt.moveaxis(grad, self.axis, -1)
        return lambda: _crossed(conjugate(b), grad, -1), lambda: _crossed(grad, conjugate(a), -1)


def _crossed(a: Tensor, b: Tensor, axis: int) -> Tensor:
    u, v = mt.unstack(a.detach(), -1), mt.unstack(b.detach(), -1)
    out = mt.stack([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)
    if is_grad_enabled():
        record(Cross(int(axis)), (a, b), (out,), None)
    return out


def cross(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The cross product of vectors of three elements along an axis. The other axes broadcast."""
    a, b = vectors_last("cross", x1, x2, axis)
    if a.shape[-1] != 3:
        raise ShapeError(f"cross: axis {axis} of shape {x1.shape} must have length 3")
    dtype = mt.result_type(a, b)
    return cast(_crossed(cast(a, dtypes.compute_dtype(dtype)), b, axis), dtype)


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


def multi_dot(tensors: Sequence[Tensor], /) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Its ends may be vectors.

    >>> mt.linalg.multi_dot([mt.ones(2, 50), mt.ones(50, 50), mt.ones(50)])
    tensor([2500., 2500.], shape=(2,), dtype=float32)
    """
    chain = tensor_list("multi_dot", tensors)
    shapes = [x.shape for x in chain]
    if (
        len(chain) < 2
        or any(
            x.ndim not in ((2,) if 0 < i < len(chain) - 1 else (1, 2)) for i, x in enumerate(chain)
        )
        or any(left[-1] != right[0] for left, right in itertools.pairwise(shapes))
    ):
        raise ShapeError(f"multi_dot: shapes {shapes} are not a chain of two or more matrices")
    sides = [math.prod(shapes[0][:-1]), *[x[-1] for x in shapes[:-1]], math.prod(shapes[-1][1:])]
    # For the run from i up to j: its fewest multiplications, and where to cut it.
    best = {(i, i + 1): (0, i) for i in range(len(chain))}
    for j in range(2, len(sides)):
        for i in reversed(range(j - 1)):
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sides[i] * sides[k] * sides[j], k)
                for k in range(i + 1, j)
            )
    dtype = mt.result_type(*chain)

    def product(i: int, j: int) -> Tensor:
        if j == i + 1:
            return cast(chain[i], dtypes.compute_dtype(dtype)).reshape(sides[i], sides[j])
        return product(i, best[i, j][1]) @ product(best[i, j][1], j)

    result = product(0, len(chain)).reshape(shapes[0][:-1] + shapes[-1][1:])
    return cast(result, dtype) if dtype in dtypes.HALF else result


def vander(x: Tensor, /, N: int | None = None) -> Tensor:
    """For each element of some vectors, a row of its powers from 0 to N - 1; by default square.

    >>> mt.linalg.vander(mt.tensor([2, 3]), N=3)
    tensor([[1, 2, 4],
            [1, 3, 9]], shape=(2, 3), dtype=int64)
    """
    x = as_tensor("vander", x)
    x = x if x.ndim else x[None]
    count = x.shape[-1] if N is None else as_int("vander", N)
    if count < 0:
        raise ValueError(f"vander: N must not be negative, got {N}")
    factors = x[..., None].broadcast_to((*x.shape, max(count - 1, 0)))
    return mt.cumulative_prod(factors, -1, include_initial=True)[..., :count]


@modes.full_precision
def householder_product(A: Tensor, tau: Tensor, /) -> Tensor:
    """The first columns of the product of the reflections I - tau[i] v vᴴ, in the shape of A.

    The i-th v is 0 above row i, 1 in that row, and below it is column i of A.

    >>> mt.linalg.householder_product(mt.ones(2, 2), mt.tensor([1.0]))
    tensor([[ 0., -1.],
            [-1.,  0.]], shape=(2, 2), dtype=float32)
    """
    a, tau = matrices("householder_product", A), as_tensor("householder_product", tau)
    rows, columns = a.shape[-2:]
    if not tau.ndim or tau.shape[:-1] != a.shape[:-2] or not tau.shape[-1] <= columns <= rows:
        raise ShapeError(
            "householder_product: expected shapes (..., m, n) and (..., k) with k <= n <= m, got "
            f"{a.shape} and {tau.shape}"
        )
    dtype = mt.result_type(a, tau, 1.0)
    unit = mt.eye(rows, columns, dtype=dtypes.compute_dtype(dtype), device=a.device)
    count, tau = tau.shape[-1], tau[..., None]
    vectors = (mt.tril(a, k=-1) + unit)[..., :count]
    # The product is I - V T Vᴴ, where (I + diag(tau) times VᴴV above its diagonal) T is diag(tau).
    overlaps, rest = tau * (adjoint(vectors) @ vectors), tau * adjoint(vectors[..., :columns, :])
    result = unit - vectors @ solve_triangular(overlaps, rest, upper=True, unitriangular=True)
    return cast(result, dtype)
