# Made from the source by tools/make_stubs.py.
"""The linear algebra in `torch` itself. Much of it is an older spelling of `torch.linalg`."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import function, method

@method
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """The singular value decomposition, with V where `linalg.svd` has its adjoint."""

@function
def svd_lowrank(A: Tensor, q: int | None = 6, niter: int | None = 2, M: Any = None) -> Any:
    """About the `q` largest singular values of `A - M`, as U, S and V."""

@function
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> Any:
    """About the first `q` principal components of the rows, as U, S and V."""

@method
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant, which is NaN if that is negative."""

@method
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> Any:
    """The packed factors and the pivots, and if asked, where the first pivot of zero is."""

@function
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    """P, L and U from the results of `linalg.lu_factor`."""

@method
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    """The X for which A @ X is `input`, with a copy of A."""

@method
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """The product of `input3` with the square matrix that some Householder reflections make."""

@method
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Any:
    """The cross product, by default along the first axis of length 3."""

@method
def trace(input: Tensor) -> Any:
    """The sum of a matrix's diagonal."""

@method
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products along the last axes."""

@method
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors, of which the first is conjugated."""

@function
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """A row of `N` powers for each element."""
