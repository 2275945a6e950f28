"""What `profile` records of each op."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from minitensor.core.devices import CPU, Device, cuda_runtime
from minitensor.core.plan import Plan
from minitensor.core.registry import Backend
from minitensor.core.spec import Array
from minitensor.core.watching import Scope, scope
from minitensor.debug.watcher import Watcher
from minitensor.machinery import compiling


class Row(NamedTuple):
    """The totals of one op on one back end."""

    op: str
    backend: Backend
    calls: int
    seconds: float  # in the transforms and the kernels, without any compiling
    backward_seconds: float  # the part of that which was in gradient rules
    bytes: int  # allocated for results and for transformed operands


class Event(NamedTuple):
    """One run of one op."""

    plan: Plan
    start: float
    seconds: float
    scope: Scope
    rule: tuple[int, str] | None  # the order and the name of the node whose gradient it served
    held: int  # the bytes, of all results made in the block, that were then in use

    @property
    def bytes(self) -> int:
        call = self.plan.call
        made = [call.operands[change.operand] for change in self.plan.changes]
        made += () if call.in_place else call.results
        return sum(x.size * x.dtype.itemsize for x in made if x.ndim or x in call.results)


class _Memory:
    """A count of the bytes that results still hold."""

    _host: int = 0
    _alive: dict[int, tuple[weakref.ref[Array], int]]
    _dead: list[weakref.ref[Array]]  # a callback in Python could swallow a Ctrl-C
    _before: dict[Device, int]  # what each GPU held already

    def __init__(self) -> None:
        self._alive, self._dead, self._before = {}, [], {}

    def held_after(self, plan: Plan, results: Sequence[Array]) -> int:
        while self._dead:
            self._host -= self._alive.pop(id(self._dead.pop()))[1]
        on_gpus = 0
        for array, spec in zip(results, plan.call.results, strict=True):
            size = 0 if plan.call.in_place else spec.size * spec.dtype.itemsize
            if spec.device is not CPU:
                on_gpus += size
                self._before.setdefault(spec.device, _allocated(spec.device) - on_gpus)
            elif size:
                reference = weakref.ref(array, self._dead.append)
                self._alive[id(reference)] = reference, size
                self._host += size
        return self._host + sum(max(_allocated(gpu) - n, 0) for gpu, n in self._before.items())


def _allocated(gpu: Device) -> int:
    return int(cuda_runtime().driver_of(gpu).pool.allocated())


class Profiler(Watcher):
    events: list[Event]
    _memory: _Memory

    def __init__(self) -> None:
        self.events, self._memory = [], _Memory()

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        start, seconds = self.timed_run(plan, operands, results, run)
        node = self.node
        rule, where = ((node.order, node.name), node.scope) if node else (None, scope.get())
        held = self._memory.held_after(plan, results)
        self.events.append(Event(plan, start, seconds, where, rule, held))

    def compiles_since(self, moment: float) -> list[compiling.Compile]:
        return compiling.since(moment)

    def rows(self) -> list[Row]:
        grouped: dict[tuple[str, Backend], list[Event]] = {}
        for event in self.events:
            key = event.plan.call.op.name, event.plan.kernel.backend
            grouped.setdefault(key, []).append(event)
        rows = [
            Row(
                *key,
                len(events),
                sum(x.seconds for x in events),
                sum((x.seconds for x in events if x.rule), 0.0),
                sum(x.bytes for x in events),
            )
            for key, events in grouped.items()
        ]
        return sorted(rows, key=lambda row: -row.seconds)
