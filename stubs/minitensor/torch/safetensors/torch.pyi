# Made from the source by tools/make_stubs.py.
"""`safetensors.torch`."""

from typing import Any
from minitensor.core.tensor import Tensor

__all__ = ["load", "load_file", "load_model", "save", "save_file", "save_model"]

def save(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """The bytes of a safetensors file."""

def save_file(
    tensors: dict[str, Tensor], filename: Any, metadata: dict[str, str] | None = None
) -> None:
    """Write a safetensors file."""

def load_file(filename: Any, device: Any = "cpu") -> Any:
    """The tensors in a safetensors file."""

def load(data: bytes) -> Any:
    """The tensors in the bytes of a safetensors file."""

def save_model(
    model: Any, filename: Any, metadata: Any = None, force_contiguous: bool = True
) -> None:
    """Write a model's state, with one name for a tied weight."""

def load_model(model: Any, filename: Any, strict: bool = True, device: Any = "cpu") -> Any:
    """Load what `save_model` wrote. Returns the missing and the unexpected keys."""
