# Made from the source by tools/make_stubs.py.
"""Steps made ready to replay.

Each run of compiled CPU kernels becomes one job of the thread pool, and each run of a GPU's kernels
one segment of a CUDA graph.

A replay has a list of arrays: those that it is given, the pinned and constant ones, new ones for
what the caller gets to see, and an arena on each device. A window is an offset into one of them.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeGuard
from minitensor.compiler.steps import Buffer, Callback, Grads, Moment, Step, Steps, Window
from minitensor.core.devices import Device
from minitensor.core.graph import Version
from minitensor.core.loading import first_use
from minitensor.core.op import Op
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer, Scope

Wholes: TypeAlias = list[Tensor | None]
Run: TypeAlias = tuple[list[Any], Wholes]
Action: TypeAlias = Callable[[list[Any], Wholes], object]
_is_within: ContextVar[bool] = ...

class Together(Op):
    """How an op with an epilogue is reported."""

    first: str
    rest: str

    @property
    def name(self) -> str:  # type: ignore[override]
        ...

class Program:
    arena_sizes: list[tuple[Device, int]]
    _steps: Steps
    _final_grads: Grads
    _places: dict[Buffer, tuple[int, int]]
    _temporaries: set[Buffer]
    _gather: Callable[[list[Tensor]], list[Any]]
    _unmade: Wholes
    _allocate_on_gpus: Callable[[], list[Any]] | None
    _workspaces: dict[int, Buffer]
    _actions: list[Action]

    def __init__(
        self, steps: Steps, given: Sequence[Buffer], exported: Sequence[Buffer], grads: Grads
    ) -> None: ...
    def run(self, given: list[Tensor], arenas: Iterable[Any], watching: Observer | None) -> Run: ...
    def slot(self, buffer: Buffer) -> int: ...
    def is_temporary(self, buffer: Buffer) -> bool: ...
    def whole(self, run: Run, buffer: Buffer) -> Tensor:
        """The one tensor that is all of a buffer that is given or exported."""

    def version(self, run: Run, buffer: Buffer) -> Version: ...
    def _buffers(self, step: Step | Callback) -> list[Buffer]: ...
    def place(self, x: Window) -> tuple[int, int]: ...
    def array(self, arrays: list[Any], x: Window) -> Any: ...
    def _joined(self) -> list[Action]: ...
    def _watched(self, watching: Observer) -> list[Action]:
        """One action for each step, so that an observer sees them all."""

    def _single(self, step: Step) -> Action:
        """A kernel that is Python's to call: NumPy's, or a launch on a GPU."""

    def _native(self, steps: list[Step]) -> Action: ...
    def _stop_at(self, step: Step, arrays: list[Any], error: Exception) -> None:
        """Leave all as the eager call would have, if this step had raised the error."""

    def _callback(self, step: Callback) -> Action: ...
    def _setter(self, grads: Grads, before: Grads) -> Action:
        """Give the leaves the gradients that they have at this point."""

def _gatherer(
    given: int, fixed: list[Buffer], new: list[Buffer]
) -> Callable[[list[Tensor]], list[Any]]: ...
def _is_on_host(step: Step | Callback) -> TypeGuard[Step]: ...
@first_use()
def _segments() -> Any: ...
def _make_changes(moment: Moment) -> None: ...
def _within(inner: Scope, outer: Scope) -> Scope: ...
