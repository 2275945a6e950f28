"""Handles for removing hooks."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, Self

_keys = itertools.count()


class HookHandle:
    """A registered hook. It stays until `remove()` is called, or a `with` block ends."""

    _hooks: dict[int, Any]
    _key: int

    def __init__(self, hooks: dict[int, Any], hook: Callable[..., object]) -> None:
        if not callable(hook):
            raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
        self._hooks, self._key = hooks, next(_keys)
        hooks[self._key] = hook

    def remove(self) -> None:
        """Unregister the hook."""
        self._hooks.pop(self._key, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
