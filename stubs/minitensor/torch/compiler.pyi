# Made from the source by tools/make_stubs.py.
"""Hints for PyTorch's compiler. Ours needs none: what it cannot replay, it runs eagerly."""

from typing import Any
from minitensor.torch.functions.modes import compile

__all__ = [
    "allow_in_graph",
    "assume_constant_result",
    "compile",
    "cudagraph_mark_step_begin",
    "disable",
    "is_compiling",
    "is_dynamo_compiling",
    "is_exporting",
    "reset",
]

def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """The function as it is."""

def is_compiling() -> bool:
    """False, since a compiled function must take the branches that an eager one does."""

def reset() -> None:
    """Nothing: each compiled function holds its own recordings."""
