"""cuBLAS. Its matrices are column-major, so our c = a @ b is its cᵀ = bᵀ @ aᵀ."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from ctypes import POINTER, byref, c_int, c_longlong, c_void_p
from typing import Any, NamedTuple

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType
from minitensor.core.errors import DeviceError

CUBLAS_OP_N, CUBLAS_OP_T = 0, 1
CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F = 68, 70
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
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "cublasCreate_v2": (POINTER(c_void_p),),
    "cublasSetMathMode": (c_void_p, c_int),
    # handle, two operations, m, n, k, alpha, A, B, beta, C, batch count, compute type, algorithm
    "cublasGemmStridedBatchedEx": (
        c_void_p, *[c_int] * 5, c_void_p, *_MATRIX, *_MATRIX, c_void_p, *_MATRIX, *[c_int] * 3
    ),
}  # fmt: skip


def declared(library: Any, prototypes: dict[str, tuple[Any, ...]]) -> dict[str, Any]:
    """Some functions of one of NVIDIA's libraries. Each returns a status."""
    functions = {name: getattr(library, name) for name in prototypes}
    for name, function in functions.items():
        function.argtypes, function.restype = prototypes[name], c_int
    return functions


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


def open_library() -> Any:
    from cuda import pathfinder

    return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)


def connect(enter: Callable[[], None]) -> Cublas | None:
    """cuBLAS for the device that `enter` makes current, or None if it is not installed."""
    try:
        library = open_library()
    except (OSError, RuntimeError):
        return None
    return Cublas(library, enter)


class Cublas:
    """A handle, on the default stream. float32 stays float32: there is no TF32."""

    def __init__(self, library: Any, enter: Callable[[], None]) -> None:
        self._functions, self._enter = declared(library, PROTOTYPES), enter
        self._handle, self._in_use = c_void_p(), threading.Lock()
        self._call("cublasCreate_v2", byref(self._handle))
        mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
        self._call("cublasSetMathMode", self._handle, mode)

    def _call(self, name: str, *arguments: Any) -> None:
        self._enter()
        with self._in_use:
            status = self._functions[name](*arguments)
        if status:
            raise DeviceError(f"{name} failed with status {status}")

    def product(
        self, dtype: DType, count: int, m: int, n: int, k: int, a: Factor, b: Factor, *, adds: bool
    ) -> Callable[[DeviceArray, DeviceArray, DeviceArray], None]:
        """A function of three arrays that sets a contiguous c to a @ b, or adds that to it."""
        kind, double = DATA_TYPES[dtype], dtypes.real_dtype(dtype) is dtypes.float64
        compute = CUBLAS_COMPUTE_64F if double else CUBLAS_COMPUTE_32F
        alpha, beta = (np.array(x, dtypes.compute_dtype(dtype)._numpy).tobytes() for x in (1, adds))

        def run(*arrays: DeviceArray) -> None:
            a_at, b_at, c_at = (x.address for x in arrays)
            self._call(
                "cublasGemmStridedBatchedEx", self._handle, b.operation, a.operation, n, m, k,
                alpha, b_at, kind, b.leading, b.batch_step, a_at, kind, a.leading, a.batch_step,
                beta, c_at, kind, n, m * n, count, compute, CUBLAS_GEMM_DEFAULT,
            )  # fmt: skip

        return run
