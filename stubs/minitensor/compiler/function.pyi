# Made from the source by tools/make_stubs.py.
"""mt.compile itself."""

from collections.abc import Callable
from typing import ParamSpec, Protocol, TypeVar, overload
from minitensor.core.loading import first_use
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
def compile(fn: _M, /, *, strict: bool = False) -> _M:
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

@overload
def compile(fn: Callable[_P, _R], /, *, strict: bool = False) -> Callable[_P, _R]: ...
@overload
def compile(*, strict: bool = False) -> Compiler: ...
@first_use()
def eager_steps() -> EagerSteps:
    """What replays the steps of an optimizer that is not in a compiled function."""
