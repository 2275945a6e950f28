"""Recording ops. They run eagerly, for real, while an observer notes what they do to memory."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from minitensor.compiler.fusion import can_fail
from minitensor.compiler.obstacles import MOVE_IT, Obstacle, Place
from minitensor.compiler.steps import Buffer, Kind, Moment, Step, Steps, Window
from minitensor.core.device_array import address_of, root_of, window_at
from minitensor.core.graph import Node, version_of
from minitensor.core.op import View
from minitensor.core.plan import Plan, plan_for
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer, observer
from minitensor.ops.casting import Cast


class Trace(Observer):
    """It keeps no tensor of the call's alive, so the call takes no more memory than otherwise."""

    sees_replays = False

    steps: Steps
    obstacle: Obstacle | None
    given: dict[Buffer, Tensor]  # what each replay gets anew
    outer: Observer
    # By the id of what owns their memory: a weak reference to that, the buffer, and its address.
    _buffers: dict[int, tuple[weakref.ref[Any], Buffer, int]]
    _pinned: dict[tuple[int, Spec], Buffer]

    def __init__(self) -> None:
        self.steps, self.obstacle, self.given, self._buffers, self._pinned = [], None, {}, {}, {}
        self.outer = observer.get() or Observer()

    @contextlib.contextmanager
    def watching(self, inputs: Sequence[Tensor]) -> Iterator[None]:
        """Record a block. Meanwhile each input has another array over the same memory.

        So its views can be told from those of any other tensor, such as one that it is cut from.
        """
        swaps = [(x, x._data, window_at(x._data, 0, x._spec)) for x in inputs]
        token = observer.set(self)
        try:
            for x, _, own in swaps:
                x._data = own
                self.give(x)
            yield
        finally:
            for x, data, own in swaps:
                x._data = data if x._data is own else x._data
            observer.reset(token)

    # Tensors as windows

    def give(self, x: Tensor) -> Buffer:
        buffer = self.register(x._data, Buffer(Kind.GIVEN, x._spec))
        self.given[buffer] = x
        return buffer

    def window(self, x: Tensor) -> Window:
        address, known = address_of(x._data), self.known(x._data)
        if known is not None:
            return Window(known[0], address - known[1] if x.size else 0, x._spec)
        if (address, x._spec) not in self._pinned:
            self._pinned[address, x._spec] = Buffer(Kind.PINNED, x._spec, x._data, version_of(x))
        return self._pinned[address, x._spec].whole()

    def known(self, array: Any) -> tuple[Buffer, int] | None:
        root = root_of(array)
        entry = self._buffers.get(id(root))
        return entry[1:] if entry and entry[0]() is root else None

    def register(self, array: Any, buffer: Buffer) -> Buffer:
        root = root_of(array)
        self._buffers[id(root)] = weakref.ref(root), buffer, address_of(array)
        return buffer

    def _step_of(self, plan: Plan, operand: Window) -> Window:
        result = Buffer(Kind.MADE, plan.result).whole()
        self.steps.append(Step(plan.call, (operand,), (result,)))
        return result

    def refuse(self, what: str, cure: str, place: Place | None = None) -> None:
        """Note the first reason why there can be no replay."""
        self.obstacle = self.obstacle or Obstacle(what, cure, place or Place.here())

    def moment(self, what: str) -> Moment:
        """Called before something that may raise an error."""
        return Moment([], [], None)

    # What the dispatcher tells

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        call = plan.call
        moment = self.moment(call.op.name) if not self.obstacle and can_fail(call) else None
        self.outer.run(plan, operands, results, run)
        if self.obstacle:
            return
        windows = [self.window(x) if isinstance(x, Tensor) else x for x in operands]
        for index, convert, _ in plan.changes:
            if isinstance(windows[index], Window):
                windows[index] = self._step_of(convert.__self__, windows[index])  # type: ignore[attr-defined]
            else:
                spec = dense((), call.operands[index].dtype)
                windows[index] = Buffer(Kind.CONSTANT, spec, convert(windows[index])).whole()
        made = [windows[index] for index in call.in_place] or [
            self.register(array, Buffer(Kind.MADE, spec)).whole()
            for array, spec in zip(results, call.results, strict=True)
        ]
        self.steps.append(Step(call, tuple(windows), tuple(made), None, moment))

    def made(self, x: Tensor, has_values: bool) -> None:
        if self.obstacle:
            return
        buffer = Buffer(Kind.MADE, x._spec)
        if has_values:
            values = Buffer(Kind.CONSTANT, x._spec, np.array(x._data)).whole()
            buffer = self._step_of(plan_for(Cast(x.dtype), [x._spec]), values).buffer
        self.register(x._data, buffer)

    def view(self, op: View, operand: Spec, result: Spec) -> None:
        self.outer.view(op, operand, result)

    def enter(self, module: Any) -> None:
        self.outer.enter(module)

    def visit(self, node: Node | None) -> None:
        self.outer.visit(node)

    def opaque(self, what: str) -> None:
        cure = "return the tensor, or choose with mt.where" if "item()" in what else MOVE_IT
        self.refuse(what, cure, Place.here())

    def repeat(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any, uses_tensors: bool
    ) -> Any:
        self.opaque(function.__qualname__)
        return function(*args, **kwargs)
