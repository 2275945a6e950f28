"""Importing this module registers the CUDA kernels. Nothing compiles until a kernel is chosen."""

from minitensor.backends.cuda import (
    copying,
    elementwise,
    indexing,
    matmul,
    reduction,
    scan,
    softmax,
)

__all__ = ["copying", "elementwise", "indexing", "matmul", "reduction", "scan", "softmax"]
