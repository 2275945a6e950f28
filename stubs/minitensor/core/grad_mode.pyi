# Made from the source by tools/make_stubs.py.
"""Whether ops are being recorded for autograd. Each thread and asyncio task has its own mode."""

import contextvars
from collections.abc import Callable
from typing import ParamSpec, TypeVar
from minitensor.core.switches import Block, Switch

_P = ParamSpec("_P")
_R = TypeVar("_R")
mode: contextvars.ContextVar[Block] = ...
RECORDING: dict[bool, Block] = ...

def is_grad_enabled() -> bool:
    """Whether ops in this thread are recorded for `backward`."""

def restores_mode(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Put the mode back when a function ends, even by a Ctrl-C at the edge of a `with` block."""

class no_grad(Switch):
    """Stop recording ops, in a `with` block or, as `@no_grad()`, in a function.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.no_grad():
    ...     (x * 2).requires_grad
    False
    """

class enable_grad(Switch):
    """Record ops again inside `no_grad`, in a `with` block or as `@enable_grad()`."""

class set_grad_enabled(Switch):
    """Switch recording on or off: from this call on, in a `with` block, or as a decorator.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.set_grad_enabled(False):
    ...     (x * 2).requires_grad
    False
    """

    _before: Block | None

    def __init__(self, mode: bool) -> None: ...
    def __enter__(self) -> None: ...
    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]: ...
    def _undo(self) -> None:
        """Take back what the call did, since it has turned out to begin a block."""
