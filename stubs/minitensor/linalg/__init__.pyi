# Made from the source by tools/make_stubs.py.
"""Linear algebra: the array API's `linalg` extension. Each function works on stacks of matrices."""

from minitensor.core.errors import LinAlgError
from minitensor.ops.matmul import matmul, tensordot, vecdot
from minitensor.ops.slices import diagonal
from minitensor.ops.views import matrix_transpose
from minitensor.linalg.elimination import lu, lu_factor, lu_solve
from minitensor.linalg.exponential import matrix_exp
from minitensor.linalg.factorisations import cholesky, qr
from minitensor.linalg.fitting import lstsq, svd_lowrank
from minitensor.linalg.norms import cond, matrix_norm, norm, vector_norm
from minitensor.linalg.products import (
    cross,
    householder_product,
    matrix_power,
    multi_dot,
    outer,
    trace,
    vander,
)
from minitensor.linalg.solving import det, inv, slogdet, solve
from minitensor.linalg.spectra import eig, eigh, eigvals, eigvalsh, matrix_rank, pinv, svd, svdvals
from minitensor.linalg.triangular import cholesky_inverse, cholesky_solve, solve_triangular

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "householder_product",
    "inv",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svd_lowrank",
    "svdvals",
    "tensordot",
    "trace",
    "vander",
    "vecdot",
    "vector_norm",
]
