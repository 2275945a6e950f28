"""Whether ops are being recorded for autograd. Each thread and asyncio task has its own mode."""

from __future__ import annotations

import contextvars
import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

_P = ParamSpec("_P")
_R = TypeVar("_R")

# The mode, and the pair that it replaced. With the stack here and not in the context manager, one
# `no_grad()` object can be nested and shared between threads.
mode: contextvars.ContextVar[tuple[bool, Any]] = contextvars.ContextVar(
    "grad_mode", default=(True, None)
)


def is_grad_enabled() -> bool:
    """Whether ops in this thread are recorded for `backward`."""
    return mode.get()[0]


def restores_mode(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Guard a function's `with no_grad()` against a Ctrl-C just as the block begins or ends."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        before = mode.get()
        try:
            return function(*args, **kwargs)
        finally:
            mode.set(before)

    return call


class _GradMode:
    _enabled: ClassVar[bool]

    def __enter__(self) -> None:
        mode.set((self._enabled, mode.get()))

    def __exit__(self, *exception: object) -> None:
        mode.set(mode.get()[1])

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            # The body runs in its own context, so the mode never leaks out through a `yield`.
            context = contextvars.copy_context()
            context.run(self.__enter__)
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

        wrapper: Any = restores_mode(call)
        if inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.iscoroutinefunction(function):
            wrapper = wait
        return cast("Callable[_P, _R]", functools.wraps(function)(wrapper))


class no_grad(_GradMode):
    """Stop recording ops, in a `with` block or, as `@no_grad()`, in a function.

    >>> x = mt.ones(2, requires_grad=True)
    >>> with mt.no_grad():
    ...     (x * 2).requires_grad
    False
    """

    _enabled = False


class enable_grad(_GradMode):
    """Record ops again inside `no_grad`, in a `with` block or as `@enable_grad()`."""

    _enabled = True
