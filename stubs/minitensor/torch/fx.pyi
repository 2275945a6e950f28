# Made from the source by tools/make_stubs.py.
"""Only the mark that models carry for PyTorch's symbolic tracer, which is not here."""

from minitensor.torch.compiler import disable as wrap

__all__ = ["wrap"]
