"""Linear algebra: the array API's `linalg` extension. Each function works on stacks of matrices."""

from typing import TYPE_CHECKING

from minitensor.core.deferred import defer
from minitensor.core.errors import LinAlgError
from minitensor.ops.matmul import matmul, tensordot, vecdot
from minitensor.ops.views import diagonal, matrix_transpose

if TYPE_CHECKING:
    from minitensor.linalg.factorisations import cholesky, qr
    from minitensor.linalg.norms import matrix_norm, vector_norm
    from minitensor.linalg.products import cross, matrix_power, outer, trace
    from minitensor.linalg.solving import det, inv, slogdet, solve
    from minitensor.linalg.spectra import (
        eig,
        eigh,
        eigvals,
        eigvalsh,
        matrix_rank,
        pinv,
        svd,
        svdvals,
    )
    from minitensor.linalg.triangular import cholesky_inverse, cholesky_solve, solve_triangular

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_MODULES = """
    factorisations norms products solving spectra triangular
"""
defer(globals(), *_MODULES.split())
