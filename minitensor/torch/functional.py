"""The functions of `torch` that PyTorch writes in Python, and that programs import from here."""

from minitensor.torch.door import opening, tables

opening.load_definitions()
__all__ = [  # noqa: F822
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
globals().update({name: tables.NAMES[name] for name in __all__})
