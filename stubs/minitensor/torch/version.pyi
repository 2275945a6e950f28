# Made from the source by tools/make_stubs.py.
"""What PyTorch says of its build."""

from minitensor.torch.torch_version import __version__

__all__ = ["__version__", "cuda", "debug", "hip"]
