"""Importing this module registers the CPU kernels. Nothing compiles until a kernel is chosen."""

from minitensor.backends.cpu import (  # noqa: F401
    attention,
    channel_norm,
    convolution,
    elementwise,
    embedding,
    indexing,
    matmul,
    normalization,
    pooling,
    reduction,
    scan,
    softmax,
    updates,
    weight_grad,
)
