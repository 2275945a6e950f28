"""Importing this module registers the CUDA kernels. Nothing compiles until a kernel is chosen."""

# ruff: noqa: F401, I001
from minitensor.backends.cuda import blending
from minitensor.backends.cuda import attention, convolution, copying, elementwise, embedding
from minitensor.backends.cuda import indexing, matmul, normalization, pooling, reduction, scan
from minitensor.backends.cuda import checks, flash, searching, softmax, sorting
from minitensor.backends.cuda import cudnn, transposing, updates
