"""Importing this module registers the CPU kernels. Nothing compiles until a kernel is chosen."""

# ruff: noqa: F401, I001
from minitensor.backends.cpu import attention, channel_norm, convolution, elementwise, embedding
from minitensor.backends.cpu import indexing, matmul, normalization, pooling, reduction, scan
from minitensor.backends.cpu import recurrence, softmax, updates, weight_grad
from minitensor.backends.cpu import column_norm, unfolded, winograd, winograd_grad
from minitensor.backends.cpu import blending, joining, padding, searching
from minitensor.backends.cpu import alignment, bags, distances, elimination, labels
