# Made from the source by tools/make_stubs.py.
"""The older names of the hints in `torch.compiler`."""

from typing import Any
from minitensor.torch.compiler import allow_in_graph, disable, is_compiling, reset

__all__ = ["allow_in_graph", "disable", "graph_break", "is_compiling", "mark_dynamic", "reset"]

def mark_dynamic(t: Any, index: Any, *, min: int | None = None, max: int | None = None) -> None:
    """Nothing: each shape gets its own recording."""
