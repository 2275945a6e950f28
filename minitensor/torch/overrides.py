"""No class can override PyTorch's functions here, so these all say that none does."""

from __future__ import annotations

from minitensor.core.tensor import Tensor

__all__ = [
    "has_torch_function",
    "has_torch_function_unary",
    "has_torch_function_variadic",
    "is_tensor_like",
]


def has_torch_function(*args: object) -> bool:
    """False."""
    return False


def is_tensor_like(inp: object) -> bool:
    """Whether something is a tensor."""
    return isinstance(inp, Tensor)


has_torch_function_unary = has_torch_function_variadic = has_torch_function
