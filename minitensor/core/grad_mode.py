"""Whether ops are being recorded for autograd. Each thread and asyncio task has its own mode."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from minitensor.core.switches import Block, Switch, setting

_P = ParamSpec("_P")
_R = TypeVar("_R")

mode: contextvars.ContextVar[Block] = setting("grad_mode", True)
# For `mode.set`, in a function that `restores_mode`. That is quicker than a `with` block.
RECORDING: dict[bool, Block] = {on: [on, None, None, None] for on in (False, True)}


def is_grad_enabled() -> bool:
    """Whether ops in this thread are recorded for `backward`."""
    enabled: bool = mode.get()[0]
    return enabled


def restores_mode(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Put the mode back when a function ends, even by a Ctrl-C at the edge of a `with` block."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        before = mode.get()
        try:
            return function(*args, **kwargs)
        finally:
            mode.set(before)

    return call


class no_grad(Switch):
    """Stop recording ops, in a `with` block or, as `@no_grad()`, in a function.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.no_grad():
    ...     (x * 2).requires_grad
    False
    """

    _variable, _value = mode, False


class enable_grad(Switch):
    """Record ops again inside `no_grad`, in a `with` block or as `@enable_grad()`."""

    _variable, _value = mode, True


class set_grad_enabled(Switch):
    """Switch recording on or off: from this call on, in a `with` block, or as a decorator.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.set_grad_enabled(False):
    ...     (x * 2).requires_grad
    False
    """

    _variable = mode
    _before: Block | None

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled: expected True or False, got {mode!r:.40}")
        self._value, self._before = mode, self._variable.get()
        self._set()

    def __enter__(self) -> None:
        self._undo()
        super().__enter__()

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        self._undo()
        return super().__call__(function)

    def _undo(self) -> None:
        """Take back what the call did, since it has turned out to begin a block."""
        if self._before is not None:
            self._variable.set(self._before)
            self._before = None
