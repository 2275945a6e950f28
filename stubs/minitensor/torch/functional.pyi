# Made from the source by tools/make_stubs.py.
"""The functions of `torch` that PyTorch writes in Python, and that programs import from here."""

__all__ = [
    "Tensor",
    "broadcast_shapes",
    "broadcast_tensors",
    "cdist",
    "einsum",
    "meshgrid",
    "norm",
    "split",
    "tensordot",
    "unique",
]
