# Made from the source by tools/make_stubs.py.
"""Handles for removing hooks."""

from collections.abc import Callable
from typing import Any, Self

class HookHandle:
    """A registered hook. It stays until `remove()` is called, or a `with` block ends."""

    _hooks: dict[int, Any]
    _key: int

    def __init__(self, hooks: dict[int, Any], hook: Callable[..., object]) -> None: ...
    def remove(self) -> None:
        """Unregister the hook."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
