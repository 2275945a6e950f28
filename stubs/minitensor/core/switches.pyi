# Made from the source by tools/make_stubs.py.
"""Settings that a `with` block or a decorator changes, for one thread or asyncio task."""

import contextvars
from collections.abc import Callable
from typing import Any, ClassVar, ParamSpec, TypeAlias, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")
Block: TypeAlias = list[Any]

def setting(name: str, default: object) -> contextvars.ContextVar[Block]:
    """The variable of a setting. Its present value is `get()[0]`."""

class Switch:
    """Gives a setting a value inside a `with` block, or inside a function that it decorates."""

    _variable: ClassVar[contextvars.ContextVar[Block]]
    _value: Any
    _last: Block | None = ...

    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...
    def _set(self) -> None:
        """Change the setting until the block around this call ends, if there is one."""

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]: ...

def _innermost(variable: contextvars.ContextVar[Block]) -> Block: ...
def _end(block: Block) -> None:
    """End a block that a generator has left in another thread, or out of turn.

    The context that entered it is out of reach, so the block itself takes the outer value, and so
    do those inside it that have ended in the same way.
    """
