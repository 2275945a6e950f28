"""Importing this module registers the CPU kernels. Nothing compiles until a kernel is chosen."""

from minitensor.backends.cpu import elementwise, indexing, matmul, reduction, scan, softmax

__all__ = ["elementwise", "indexing", "matmul", "reduction", "scan", "softmax"]
