# Made from the source by tools/make_stubs.py.
"""No class can override PyTorch's functions here, so these all say that none does."""

__all__ = [
    "has_torch_function",
    "has_torch_function_unary",
    "has_torch_function_variadic",
    "is_tensor_like",
]

def has_torch_function(*args: object) -> bool:
    """False."""

def is_tensor_like(inp: object) -> bool:
    """Whether something is a tensor."""
