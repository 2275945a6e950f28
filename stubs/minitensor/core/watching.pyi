# Made from the source by tools/make_stubs.py.
"""How tools see what the dispatcher does. With no observer set, none of it costs anything."""

import contextlib
import contextvars
from collections.abc import Callable, Hashable, Sequence
from types import FrameType
from typing import Any, ClassVar, ParamSpec, TypeAlias, TypeVar
from minitensor.core.graph import Node
from minitensor.core.op import View
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

PACKAGE: str = ...
_P = ParamSpec("_P")
_R = TypeVar("_R")
Scope: TypeAlias = "tuple[Any, Scope] | None"

class Observer:
    """Something that watches the ops of one thread, such as `explain`."""

    sees_replays: ClassVar[bool] = ...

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

observer: contextvars.ContextVar[Observer | None] = ...
scope: contextvars.ContextVar[Scope] = ...
settings: list[Callable[[], Hashable]] = ...
out_of_sight: contextvars.ContextVar[Callable[[], contextlib.AbstractContextManager[object]]] = ...

def users_frame() -> tuple[FrameType, int]:
    """The innermost frame outside this package, and the `stacklevel` that leads there."""

def opaque(what: str) -> None:
    """Announce something that is not an op, such as reading a tensor's value into Python."""

def made(x: Tensor, has_values: bool = True) -> Tensor:
    """Announce a new tensor that is no op's result, and return it."""

def repeated(*, uses_tensors: bool) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Mark a method with Python state, such as a count of steps, for replays to call again.

    Unless it `uses_tensors`, it must not fail, and may be called ahead of the ops before it.
    """

def is_repeated(method: object) -> bool: ...
def is_live(kind: type) -> bool:
    """Whether a class has `repeated` methods, and so state that replays keep up to date."""

def _is_live(kind: Any) -> bool: ...
