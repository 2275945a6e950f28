"""The linear algebra in `torch` itself. Much of it is an older spelling of `torch.linalg`."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.linalg.elimination import unpack_lu
from minitensor.linalg.lapack import adjoint
from minitensor.ops.slices import diagonal_of
from minitensor.torch import return_types
from minitensor.torch.door.tables import (
    function,
    functions,
    in_place_methods,
    method,
    methods,
    renamed,
)
from minitensor.torch.linalg import TABLE as LINALG
from minitensor.torch.linalg.factorisations import nothing

_Svd = return_types.define("svd", "U S V")
_Solved = return_types.define("triangular_solve", "solution cloned_coefficient")
_Unpacked = return_types.define("lu_unpack", "P L U")


@method
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """The singular value decomposition, with V where `linalg.svd` has its adjoint."""
    if compute_uv:
        u, s, vh = mt.linalg.svd(input, full_matrices=not some)
        return _Svd(u, s, adjoint(vh))
    shapes = [(*input.shape[:-2], n, n) for n in input.shape[-2:]]
    u, v = [mt.zeros(shape, dtype=input.dtype, device=input.device) for shape in shapes]
    return _Svd(u, mt.linalg.svdvals(input), v)


@function
def svd_lowrank(A: Tensor, q: int | None = 6, niter: int | None = 2, M: Any = None) -> Any:
    """About the `q` largest singular values of `A - M`, as U, S and V."""
    shifted = A if M is None else A - M
    u, s, vh = mt.linalg.svd_lowrank(shifted, 6 if q is None else q, 2 if niter is None else niter)
    return u, s, adjoint(vh)


@function
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> Any:
    """About the first `q` principal components of the rows, as U, S and V."""
    if q is not None and q > min(A.shape[-2:]):
        raise ValueError(f"pca_lowrank: a matrix of shape {A.shape} has no {q} components")
    return svd_lowrank(A, q, niter, mt.mean(A, -2, keepdims=True) if center else None)


@method
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant, which is NaN if that is negative."""
    sign, size = mt.linalg.slogdet(input)
    return mt.log(sign) + size if sign.dtype in dtypes.COMPLEX else mt.where(sign < 0, mt.nan, size)


@method
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> Any:
    """The packed factors and the pivots, and if asked, where the first pivot of zero is."""
    return tuple(LINALG["lu_factor_ex"](A, pivot=pivot))[: 3 if get_infos else 2]


@function
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    """P, L and U from the results of `linalg.lu_factor`."""
    wanted = unpack_pivots, unpack_data, unpack_data
    parts = zip(unpack_lu(LU_data, LU_pivots), wanted, strict=True)
    return _Unpacked(*[part if is_wanted else nothing(part) for part, is_wanted in parts])


@method
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    """The X for which A @ X is `input`, with a copy of A."""
    solution = mt.linalg.solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    return _Solved(solution, mt.broadcast_to(A, (*solution.shape[:-2], *A.shape[-2:])).clone())


@method
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """The product of `input3` with the square matrix that some Householder reflections make."""
    rows, columns = input.shape[-2:]
    padded = mt.nn.functional.pad(input[..., :rows], (0, max(rows - columns, 0)))
    q = mt.linalg.householder_product(padded, input2)
    q = adjoint(q) if transpose else q
    return q @ input3 if left else input3 @ q


@method
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Any:
    """The cross product, by default along the first axis of length 3."""
    if dim is None and 3 not in input.shape:
        raise ShapeError(f"cross: shape {input.shape} has no axis of length 3")
    return LINALG["cross"](input, other, dim=input.shape.index(3) if dim is None else dim)


@method
def trace(input: Tensor) -> Any:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise ShapeError(f"trace: expected a matrix, got shape {input.shape}")
    line: Any = diagonal_of(input, 0, 0, 1)
    return line.sum() if line.dtype in dtypes.INTEGER else mt.sum(line)


@method
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products along the last axes."""
    if not (input.ndim and other.ndim):
        return input * other
    return mt.tensordot(input, other, axes=((-1,), (-1,)))


@method
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors, of which the first is conjugated."""
    if input.ndim != 1 or input.shape != other.shape:
        raise ShapeError(f"vdot: expected equal vectors, got {input.shape} and {other.shape}")
    return mt.vecdot(input, other)


@function
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """A row of `N` powers for each element."""
    count = len(x) if N is None else N
    powers = mt.linalg.vander(x, max(count, 2))[:, :count]
    return powers if increasing else mt.flip(powers, 1).clone()


methods(
    {
        **{name: LINALG[name] for name in ("det", "slogdet", "matrix_exp", "matrix_power")},
        "cholesky": lambda input, upper=False: LINALG["cholesky"](input, upper=upper),
        "cholesky_inverse": lambda input, upper=False: mt.linalg.cholesky_inverse(input, upper),
        "cholesky_solve": renamed(mt.linalg.cholesky_solve, B="input", L="input2"),
        "diagflat": lambda input, offset=0: mt.diag(mt.reshape(input, -1), offset),
        "inverse": lambda input: mt.linalg.inv(input),
        "kron": renamed(mt.kron),
        "lu_solve": lambda input, LU_data, LU_pivots: mt.linalg.lu_solve(LU_data, LU_pivots, input),
        "orgqr": LINALG["householder_product"],
        "pinverse": lambda input, rcond=1e-15: mt.linalg.pinv(input, rtol=rcond),
        "qr": lambda input, some=True: LINALG["qr"](input, "reduced" if some else "complete"),
    }
)
in_place_methods({"renorm": renamed(mt.renorm)})
functions(
    {
        "block_diag": mt.block_diag,
        "chain_matmul": lambda *matrices: (
            mt.linalg.multi_dot(matrices) if len(matrices) != 1 else matrices[0].clone()
        ),
    }
)
