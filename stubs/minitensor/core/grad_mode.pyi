# Made from the source by tools/make_stubs.py.
"""Whether ops are being recorded for autograd. Each thread and asyncio task has its own mode."""

import contextvars
from collections.abc import Callable
from typing import Any, ClassVar, ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")
mode: contextvars.ContextVar[tuple[bool, Any]] = ...

def is_grad_enabled() -> bool:
    """Whether ops in this thread are recorded for `backward`."""

def restores_mode(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Guard a function's `with no_grad()` against a Ctrl-C just as the block begins or ends."""

class _GradMode:
    _enabled: ClassVar[bool]

    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...
    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]: ...

class no_grad(_GradMode):
    """Stop recording ops, in a `with` block or, as `@no_grad()`, in a function.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.no_grad():
    ...     (x * 2).requires_grad
    False
    """

class enable_grad(_GradMode):
    """Record ops again inside `no_grad`, in a `with` block or as `@enable_grad()`."""
