"""cuBLAS. Its matrices are column-major, so our c = a @ b is its cᵀ = bᵀ @ aᵀ."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import POINTER, c_int, c_longlong, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType
from minitensor.machinery.cuda.library import Library, Prototypes, check

if TYPE_CHECKING:
    from minitensor.machinery.cuda.gpu import Gpu

WORKSPACE: int = 32 << 20  # bytes; what NVIDIA advises for Hopper, and ample for older GPUs

CUBLAS_OP_N, CUBLAS_OP_T = 0, 1
CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32F_FAST_TF32 = 68, 70, 77
CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED = 1, 3
CUBLAS_STATUS_EXECUTION_FAILED, CUBLAS_STATUS_INTERNAL_ERROR = 13, 14
CUBLAS_GEMM_DEFAULT = -1
CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
# cudaDataType
CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16BF = 0, 1, 2, 4, 5, 14
DATA_TYPES: dict[DType, int] = {
    dtypes.float16: CUDA_R_16F,
    dtypes.bfloat16: CUDA_R_16BF,
    dtypes.float32: CUDA_R_32F,
    dtypes.float64: CUDA_R_64F,
    dtypes.complex64: CUDA_C_32F,
    dtypes.complex128: CUDA_C_64F,
}

_MATRIX = (c_void_p, c_int, c_int, c_longlong)  # address, data type, leading dimension, batch step
PROTOTYPES: Prototypes = {  # as in cublas_api.h
    "cublasCreate_v2": (POINTER(c_void_p),),
    "cublasSetMathMode": (c_void_p, c_int),
    "cublasSetStream_v2": (c_void_p, c_void_p),
    "cublasSetWorkspace_v2": (c_void_p, c_void_p, c_size_t),
    # handle, two operations, m, n, k, alpha, A, B, beta, C, batch count, compute type, algorithm
    "cublasGemmStridedBatchedEx": (
        c_void_p, *[c_int] * 5, c_void_p, *_MATRIX, *_MATRIX, c_void_p, *_MATRIX, *[c_int] * 3
    ),
}  # fmt: skip


class Factor(NamedTuple):
    """How cuBLAS is to read a stack of matrices, so as to get their transposes. In elements."""

    operation: int
    leading: int
    batch_step: int


def factor(
    rows: int, columns: int, row_step: int, column_step: int, batch_step: int
) -> Factor | None:
    """A strided stack's description, or None if cuBLAS has none. A length of 1 takes any step."""
    for operation, lines, length, line_step, step in [
        (CUBLAS_OP_N, rows, columns, row_step, column_step),
        (CUBLAS_OP_T, columns, rows, column_step, row_step),
    ]:
        leading = length if lines == 1 else line_step
        if (step == 1 or length == 1) and length <= leading < 2**31 and batch_step >= 0:
            return Factor(operation, leading, batch_step)
    return None


class Cublas(Library):
    """Half precision runs on the tensor cores, and is summed in float32."""

    name, prototypes, creator = "cuBLAS", PROTOTYPES, "cublasCreate_v2"
    short_of_memory = (
        CUBLAS_STATUS_NOT_INITIALIZED,
        CUBLAS_STATUS_ALLOC_FAILED,
        CUBLAS_STATUS_EXECUTION_FAILED,
        CUBLAS_STATUS_INTERNAL_ERROR,
    )

    def __init__(self, gpu: Gpu, library: Any) -> None:
        super().__init__(gpu, library)
        # With none of ours, it would add allocations to each graph.
        self._workspace = gpu.pool.outside(WORKSPACE)
        mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
        self.call("cublasSetMathMode", self.handle, mode)

    def use(self, stream: int) -> None:
        self.call("cublasSetStream_v2", self.handle, stream)  # which forgets the workspace
        self.call("cublasSetWorkspace_v2", self.handle, self._workspace, WORKSPACE)

    def product(
        self, dtype: DType, sizes: tuple[int, ...], a: Factor, b: Factor, *, adds: bool, tf32: bool
    ) -> Callable[[DeviceArray, DeviceArray, DeviceArray], None]:
        """A function of three arrays that sets a contiguous c to a @ b, or adds that to it."""
        (count, m, n, k), kind = sizes, DATA_TYPES[dtype]
        compute = CUBLAS_COMPUTE_32F_FAST_TF32 if tf32 else CUBLAS_COMPUTE_32F
        compute = CUBLAS_COMPUTE_64F if dtypes.real_dtype(dtype) is dtypes.float64 else compute
        alpha, beta = (np.array(x, dtypes.compute_dtype(dtype)._numpy).tobytes() for x in (1, adds))

        def run(*arrays: DeviceArray) -> None:
            a_at, b_at, c_at = (x.address for x in arrays)
            status = self.queue(
                "cublasGemmStridedBatchedEx", b.operation, a.operation, n, m, k,
                alpha, b_at, kind, b.leading, b.batch_step, a_at, kind, a.leading, a.batch_step,
                beta, c_at, kind, n, m * n, count, compute, CUBLAS_GEMM_DEFAULT,
            )  # fmt: skip
            check("cublasGemmStridedBatchedEx", status)

        return run
