# Made from the source by tools/make_stubs.py.
"""What a call returns, and how a replay makes the like, with the same sharing of memory."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from minitensor.compiler.program import Program, Run
from minitensor.compiler.steps import Buffer, Window
from minitensor.compiler.trace import Trace
from minitensor.core.tensor import Tensor

class _Made(NamedTuple):
    """A tensor that the call has made."""

    window: Window
    is_whole: bool
    is_writeable: bool

class Results:
    """A replay has a list of things: those that it is given, the constant ones, and new tensors."""

    numbers: dict[Tensor, int]
    _constants: list[Any]
    _made: list[_Made]
    _views: list[tuple[int, int]]
    _outline: Any
    _leaves: list[int]

    def __init__(
        self, trace: Trace, result: Any, given: list[Any], outside: Mapping[int, Any]
    ) -> None: ...
    def buffers(self) -> list[Buffer]: ...
    def has_views(self) -> bool: ...
    def things(self, program: Program, run: Run, given: list[Any]) -> list[Any]: ...
    def tree(self, things: list[Any]) -> Any:
        """The result, once the things have their histories."""

def _has_base_in_sight(view: Tensor, window: Window) -> bool:
    """Otherwise, as the only result over its memory, a view might as well be no view."""

def _base_of(view: Tensor, given: Tensor | None) -> Any:
    """A view of an argument follows that one's base, which may be another in each call."""

def _is_record(x: object) -> bool:
    """Whether a new object is all in its attributes."""
