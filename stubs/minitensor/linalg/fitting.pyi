# Made from the source by tools/make_stubs.py.
"""Least squares, and approximations of low rank."""

from typing import NamedTuple
from minitensor.core import modes
from minitensor.core.tensor import Tensor
from minitensor.linalg.spectra import SVDResult
from minitensor.ops.random import Generator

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

@modes.full_precision
def svd_lowrank(
    x: Tensor, /, q: int = 6, niter: int = 2, *, generator: Generator | None = None
) -> SVDResult:
    """About the `q` largest singular values and their vectors, from random projections.

    Each of the `niter` passes over `x` sharpens them (Halko, Martinsson and Tropp, 2011).

    >>> mt.linalg.svd_lowrank(mt.randn(500, 300), 4).Vh.shape
    (4, 300)
    """
