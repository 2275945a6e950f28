# Made from the source by tools/make_stubs.py.
"""One recorded call: running it for the first time, and replaying it."""

from collections.abc import Callable
from typing import Any
from minitensor.compiler.arguments import Arguments
from minitensor.compiler.call_trace import CallTrace
from minitensor.compiler.history import History
from minitensor.compiler.obstacles import Obstacle
from minitensor.compiler.python.guards import Change, Guards
from minitensor.compiler.replay import Arenas, Replay
from minitensor.compiler.results import Results
from minitensor.compiler.steps import Grads
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer

OVERLAPS: object = ...

class Recording:
    """What a call took for granted, and if it can be replayed, what it did."""

    guards: Guards
    obstacle: Obstacle | None
    lasting: Change | None
    changes: list[Change]
    replay: Replay | None
    _bound: list[tuple[int, object]]
    _outside: dict[int, object]
    _grads: list[tuple[Tensor, Spec | None]]
    _accumulating: list[Tensor]
    _cleared: list[Tensor]
    _arrays: list[Any]
    _results: Results
    _history: History | None

    def __init__(self, trace: CallTrace, result: Any, arenas: Arenas) -> None:
        """Called while the trace is still watching."""

    def _prepare(self, trace: CallTrace, result: Any, arenas: Arenas) -> None: ...
    def fits(self, arguments: Arguments) -> bool:
        """Whether a call with the same key would do the same."""

    def run(self, arguments: Arguments, watching: Observer | None) -> Any:
        """Replay, and return the result; or OVERLAPS, having done nothing."""

    def _writes_to_an_array(self, given: list[Tensor]) -> bool: ...

def record(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    arguments: Arguments,
    arenas: Arenas,
) -> tuple[Any, Recording]:
    """Run a call eagerly, and record it."""

def _final_grads(trace: CallTrace) -> Grads:
    """The leaves' gradients at the end. Each that Python sees must be a buffer of its own."""

def _guard_shared_grads(trace: CallTrace) -> None:
    """An old gradient that the call also has under another name must stay that one."""
