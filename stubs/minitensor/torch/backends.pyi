# Made from the source by tools/make_stubs.py.
"""`torch.backends`: settings of libraries that are not used here. They are kept, and do nothing."""

from typing import Any
from minitensor.torch.door.importing import Namespace

__all__ = ["cuda", "cudnn", "mha", "mkl", "mkldnn", "mps", "openmp"]

def _backend(name: str, **settings: Any) -> Namespace:
    """A module, since programs both import these and assign to their settings."""
