# Made from the source by tools/make_stubs.py.
"""The errors for members that PyTorch's tensors have and ours lack.

A `__getattr__` would serve for any name, but would slow down the lookup of every attribute.
"""

from typing import Any

class _Absent:
    def __init__(self, name: str) -> None: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any: ...
