# Made from the source by tools/make_stubs.py.
"""What `profile` records of each op."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from minitensor.core.devices import Device
from minitensor.core.plan import Plan
from minitensor.core.registry import Backend
from minitensor.core.spec import Array
from minitensor.core.watching import Scope
from minitensor.debug.watcher import Watcher
from minitensor.machinery import compiling

class Row(NamedTuple):
    """The totals of one op on one back end."""

    op: str
    backend: Backend
    calls: int
    seconds: float
    backward_seconds: float
    bytes: int

class Event(NamedTuple):
    """One run of one op."""

    plan: Plan
    start: float
    seconds: float
    scope: Scope
    rule: tuple[int, str] | None
    held: int

    @property
    def bytes(self) -> int: ...

class _Memory:
    """A count of the bytes that results still hold."""

    _host: int = ...
    _alive: dict[int, tuple[weakref.ref[Array], int]]
    _dead: list[weakref.ref[Array]]
    _before: dict[Device, int]

    def __init__(self) -> None: ...
    def held_after(self, plan: Plan, results: Sequence[Array]) -> int: ...

def _allocated(gpu: Device) -> int: ...

class Profiler(Watcher):
    events: list[Event]
    _memory: _Memory

    def __init__(self) -> None: ...
    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None: ...
    def compiles_since(self, moment: float) -> list[compiling.Compile]: ...
    def rows(self) -> list[Row]: ...
