"""mt.compile itself."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload

import minitensor as mt
from minitensor.core.loading import first_use

if TYPE_CHECKING:
    from minitensor.compiler.updates import EagerSteps
    from minitensor.nn.module import Module

_P = ParamSpec("_P")
_R = TypeVar("_R")
_M = TypeVar("_M", bound="Module")


class Compiler(Protocol):
    """What `compile` returns when it is given only options."""

    @overload
    def __call__(self, fn: _M, /) -> _M: ...
    @overload
    def __call__(self, fn: Callable[_P, _R], /) -> Callable[_P, _R]: ...


@overload
def compile(fn: _M, /, *, strict: bool = False) -> _M: ...
@overload
def compile(fn: Callable[_P, _R], /, *, strict: bool = False) -> Callable[_P, _R]: ...
@overload
def compile(*, strict: bool = False) -> Compiler: ...
def compile(fn: Any = None, /, *, strict: bool = False) -> Any:
    """A function or a module like `fn` that runs its ops as one fused program.

    It has the results, the errors and the effects of `fn`. The first call of each kind runs `fn`
    and records it. Later ones replay that, for as long as the Python values that it read stay the
    same. What cannot be replayed, such as `item()`, `print` or `random.random()`, makes it run
    eagerly with one warning, or with `strict` raises CompileError.

    >>> @mt.compile
    ... def norm(x: mt.Tensor) -> mt.Tensor:
    ...     return mt.sqrt(mt.sum(x * x))
    >>> norm(mt.tensor([3.0, 4.0])).item(), norm(mt.tensor([5.0, 12.0])).item()
    (5.0, 13.0)
    """
    if fn is None:
        return functools.partial(compile, strict=strict)
    if not callable(fn):
        raise TypeError(f"compile: expected a function or a module, got {type(fn).__name__}")
    from minitensor.compiler.cache import Cache  # which loads the back end
    from minitensor.compiler.module import stand_in

    if isinstance(fn, mt.nn.Module):
        return stand_in(fn, strict)
    cache = Cache(fn, strict)

    # An object's attributes are its state, of which a copy would go stale.
    @functools.wraps(fn, updated=["__dict__"] * isinstance(fn, FunctionType))
    def compiled(*args: Any, **kwargs: Any) -> Any:
        return cache.call(args, kwargs)

    return compiled


@first_use()
def eager_steps() -> EagerSteps:
    """What replays the steps of an optimizer that is not in a compiled function."""
    from minitensor.compiler.updates import EagerSteps

    return EagerSteps()
