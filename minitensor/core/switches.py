"""Settings that a `with` block or a decorator changes, for one thread or asyncio task."""

from __future__ import annotations

import contextvars
import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, ClassVar, ParamSpec, TypeAlias, TypeVar, cast

_P = ParamSpec("_P")
_R = TypeVar("_R")

# A setting's variable holds its innermost block: [value, outer block, inner block, the switch
# that began it]. With the stack there, one switch can be nested and shared between threads.
Block: TypeAlias = list[Any]
_VALUE, _OUTER, _INNER, _OWNER = 0, 1, 2, -1
_ENDED = object()


def setting(name: str, default: object) -> contextvars.ContextVar[Block]:
    """The variable of a setting. Its present value is `get()[0]`."""
    return contextvars.ContextVar(name, default=[default, None, None, None])  # noqa: B039


class Switch:
    """Gives a setting a value inside a `with` block, or inside a function that it decorates."""

    _variable: ClassVar[contextvars.ContextVar[Block]]
    _value: Any
    _last: Block | None = None

    def __enter__(self) -> None:
        outer = self._variable.get()
        if outer[_OWNER] is _ENDED:
            outer = _innermost(self._variable)
        self._last = block = [self._value, outer, None, self]
        self._variable.set(block)

    def __exit__(self, *exception: object) -> None:
        block = self._variable.get()
        if block is self._last or (block := _innermost(self._variable))[_OWNER] is self:
            self._variable.set(block[_OUTER])
        elif self._last is not None:
            _end(self._last)
        self._last = None

    def _set(self) -> None:
        """Change the setting until the block around this call ends, if there is one."""
        self._variable.set([self._value, *_innermost(self._variable)[1:]])

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        def call(*args: Any, **kwargs: Any) -> Any:
            before = self._variable.get()
            try:
                self._variable.set([self._value, None, None, None])
                return function(*args, **kwargs)
            finally:
                self._variable.set(before)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            # The body runs in its own context, so the setting never leaks out through a `yield`.
            context = contextvars.copy_context()
            context.run(self._set)
            generator: Any = function(*args, **kwargs)
            resume, value = generator.send, None
            while True:
                try:
                    item = context.run(resume, value)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = generator.send, (yield item)
                except BaseException as error:
                    resume, value = generator.throw, error

        async def wait(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await cast("Any", function(*args, **kwargs))

        wrapper: Any = call
        if inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.iscoroutinefunction(function):
            wrapper = wait
        return cast("Callable[_P, _R]", functools.wraps(function)(wrapper))


def _innermost(variable: contextvars.ContextVar[Block]) -> Block:
    block = variable.get()
    while block[_OWNER] is _ENDED:
        block = block[_OUTER]
    return block


def _end(block: Block) -> None:
    """End a block that a generator has left in another thread, or out of turn.

    The context that entered it is out of reach, so the block itself takes the outer value, and so
    do those inside it that have ended in the same way.
    """
    outer = block[_OUTER]
    block[_OWNER], outer[_INNER] = _ENDED, block
    while block is not None:
        block[_VALUE], block = outer[_VALUE], block[_INNER]
