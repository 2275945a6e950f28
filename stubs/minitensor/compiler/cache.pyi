# Made from the source by tools/make_stubs.py.
"""Finding the recording that fits a call, making one, or running it eagerly and saying why."""

from collections.abc import Callable, Hashable
from typing import Any
from minitensor.compiler.arguments import Arguments
from minitensor.compiler.obstacles import Obstacle
from minitensor.compiler.python.guards import Change
from minitensor.compiler.recording import Recording
from minitensor.compiler.replay import Arenas

MAX_RECORDINGS: int = ...
ATTEMPTS: int = ...
REST: int = ...

class Cache:
    function: Callable[..., Any]
    strict: bool
    _entries: list[tuple[Any, Recording]]
    _arenas: Arenas
    _credit: float
    _misses: int
    _missed: set[int]
    _rest: int
    _unsettled: dict[Hashable, int]
    _warned: bool

    def __init__(self, function: Callable[..., Any], strict: bool) -> None: ...
    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...
    def _miss(
        self, key: Any, arguments: Arguments, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any: ...
    def _has_missed(self, key: Hashable, change: Change | None) -> bool: ...
    def _judge(self, key: Any, recording: Recording) -> None:
        """Complain of a call that runs eagerly, unless it may only be setting things up."""

    def _give_up(self, obstacle: Obstacle) -> None: ...

def _restless(change: Change | None) -> Obstacle:
    """Why calls do not fit the recordings of earlier ones."""
