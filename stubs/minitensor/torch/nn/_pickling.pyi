# Made from the source by tools/make_stubs.py.
"""A pickled module's attributes, which PyTorch lays out in another way than we do."""

from typing import Any
from minitensor import nn

__all__: list[str] = ...

def _for(module: nn.Module, table: dict[type, Any]) -> list[str]: ...
def pytorch_state(module: Any) -> dict[str, Any]:
    """The module's attributes as PyTorch would have them."""

def _set_state(module: Any, state: dict[str, Any]) -> None:
    """Take attributes in either layout."""
