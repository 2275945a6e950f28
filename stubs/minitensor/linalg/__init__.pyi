# Made from the source by tools/make_stubs.py.
"""Linear algebra: the array API's `linalg` extension. Each function works on stacks of matrices."""

from minitensor.core.errors import LinAlgError
from minitensor.linalg.factorisations import cholesky, qr
from minitensor.linalg.norms import matrix_norm, vector_norm
from minitensor.linalg.products import cross, matrix_power, outer, trace
from minitensor.linalg.solving import det, inv, slogdet, solve
from minitensor.linalg.spectra import eig, eigh, eigvals, eigvalsh, matrix_rank, pinv, svd, svdvals
from minitensor.ops.matmul import matmul, tensordot, vecdot
from minitensor.ops.views import diagonal, matrix_transpose

__all__ = [
    "LinAlgError",
    "cholesky",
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
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
