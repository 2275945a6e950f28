"""How tools see what the dispatcher does. With no observer set, none of it costs anything."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import sys
from collections.abc import Callable, Hashable, Sequence
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, TypeAlias, TypeVar

if TYPE_CHECKING:
    from minitensor.core.graph import Node
    from minitensor.core.op import View
    from minitensor.core.plan import Plan
    from minitensor.core.spec import Array, Spec
    from minitensor.core.tensor import Tensor

PACKAGE: str = os.path.dirname(os.path.dirname(__file__)) + os.sep
_P = ParamSpec("_P")
_R = TypeVar("_R")

# The module whose `forward` is running, and the scope that it was called in.
Scope: TypeAlias = "tuple[Any, Scope] | None"


class Observer:
    """Something that watches the ops of one thread, such as `explain`."""

    # Whether it is shown a compiled function's fused steps. If not, such a function runs eagerly.
    sees_replays: ClassVar[bool] = True

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        """Called in place of running a plan; it must call `run`, which fills the results.

        The operands are tensors and numbers, before any transform.
        """
        run()

    def view(self, op: View, operand: Spec, result: Spec) -> None:
        """Called when a view has been made."""

    def enter(self, module: Any) -> None:
        """Called before a module's `forward`."""

    def visit(self, node: Node | None) -> None:
        """Called before the backward walk runs a node's rule, and with None when the walk ends."""

    def opaque(self, what: str) -> None:
        """Called before something happens that a replay of the ops would not repeat."""

    def made(self, x: Tensor, has_values: bool) -> None:
        """Called for a new tensor that is no op's result: from Python's numbers, or empty."""

    def grad(self, x: Tensor, reads: bool) -> None:
        """Called before a tensor's `grad` is read, or is set without being read."""

    def consult(self, thing: Any) -> None:
        """Called for a tensor, a module or a list whose state decides which ops will run."""

    def repeat(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any, uses_tensors: bool
    ) -> Any:
        """Called in place of a method that is marked as `repeated`; it must call that."""
        return function(*args, **kwargs)


observer: contextvars.ContextVar[Observer | None] = contextvars.ContextVar("observer", default=None)
scope: contextvars.ContextVar[Scope] = contextvars.ContextVar("scope", default=None)
# Each reads a mode that decides which ops a function runs; None if it is off. Replays compare them.
settings: list[Callable[[], Hashable]] = []
# Makes a block for an import or a compile, which would be slow if a recording followed its Python.
out_of_sight: contextvars.ContextVar[Callable[[], contextlib.AbstractContextManager[object]]] = (
    contextvars.ContextVar("out_of_sight", default=contextlib.nullcontext)
)


def users_frame() -> tuple[FrameType, int]:
    """The innermost frame outside this package, and the `stacklevel` that leads there."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame, level = frame.f_back, level + 1
    return frame, level


def opaque(what: str) -> None:
    """Announce something that is not an op, such as reading a tensor's value into Python."""
    if watching := observer.get():
        watching.opaque(what)


def made(x: Tensor, has_values: bool = True) -> Tensor:
    """Announce a new tensor that is no op's result, and return it."""
    if watching := observer.get():
        watching.made(x, has_values)
    return x


def repeated(*, uses_tensors: bool) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Mark a method with Python state, such as a count of steps, for replays to call again.

    Unless it `uses_tensors`, it must not fail, and may be called ahead of the ops before it.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        @functools.wraps(function)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            if watching := observer.get():
                result: _R = watching.repeat(function, args, kwargs, uses_tensors)
                return result
            return function(*args, **kwargs)

        vars(call)["_is_repeated"] = True
        return call

    return decorate


def is_repeated(method: object) -> bool:
    return type(method) is FunctionType and "_is_repeated" in vars(method)


def is_live(kind: type) -> bool:
    """Whether a class has `repeated` methods, and so state that replays keep up to date."""
    return _is_live(kind)


@functools.lru_cache(maxsize=256)
def _is_live(kind: Any) -> bool:
    return any(is_repeated(method) for base in kind.__mro__ for method in vars(base).values())
