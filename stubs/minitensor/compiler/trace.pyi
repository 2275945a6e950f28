# Made from the source by tools/make_stubs.py.
"""Recording ops. They run eagerly, for real, while an observer notes what they do to memory."""

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from minitensor.compiler.obstacles import Obstacle, Place
from minitensor.compiler.steps import Buffer, Moment, Steps, Window
from minitensor.core.graph import Node
from minitensor.core.op import View
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer

class Trace(Observer):
    """It keeps no tensor of the call's alive, so the call takes no more memory than otherwise."""

    steps: Steps
    obstacle: Obstacle | None
    given: dict[Buffer, Tensor]
    outer: Observer
    _buffers: dict[int, tuple[weakref.ref[Any], Buffer, int]]
    _pinned: dict[tuple[int, Spec], Buffer]

    def __init__(self) -> None: ...
    @contextlib.contextmanager
    def watching(self, inputs: Sequence[Tensor]) -> Iterator[None]:
        """Record a block. Meanwhile each input has another array over the same memory.

        So its views can be told from those of any other tensor, such as one that it is cut from.
        """

    def give(self, x: Tensor) -> Buffer: ...
    def window(self, x: Tensor) -> Window: ...
    def known(self, array: Any) -> tuple[Buffer, int] | None: ...
    def register(self, array: Any, buffer: Buffer) -> Buffer: ...
    def _step_of(self, plan: Plan, operand: Window) -> Window: ...
    def refuse(self, what: str, cure: str, place: Place | None = None) -> None:
        """Note the first reason why there can be no replay."""

    def moment(self, what: str) -> Moment:
        """Called before something that may raise an error."""

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None: ...
    def made(self, x: Tensor, has_values: bool) -> None: ...
    def view(self, op: View, operand: Spec, result: Spec) -> None: ...
    def enter(self, module: Any) -> None: ...
    def visit(self, node: Node | None) -> None: ...
    def opaque(self, what: str) -> None: ...
    def repeat(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any, uses_tensors: bool
    ) -> Any: ...
