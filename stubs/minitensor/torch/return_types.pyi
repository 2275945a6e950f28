# Made from the source by tools/make_stubs.py.
"""The named tuples that functions such as `max` and `sort` return."""

from typing import Any

__all__: list[str] = ...

def define(name: str, fields: str = "values indices") -> Any:
    """Make `torch.return_types.name`."""
