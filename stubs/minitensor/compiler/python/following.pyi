# Made from the source by tools/make_stubs.py.
"""Following the user's Python through a recorded call, one instruction at a time.

Python does not show its stack of values, so we keep a copy of the top of it, as far as it can be
told without running anything. That gives the receiver of most attributes. An instruction that we do
not model exposes all of the copy, which is always safe.
"""

import contextlib
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any
from minitensor.compiler.obstacles import Refuse
from minitensor.compiler.python.bytecode import Instruction
from minitensor.compiler.python.reach import Reach
from minitensor.compiler.python.stepping import Stepper

MAX_INSTRUCTIONS: int = ...

class _Frame:
    """What we know of a running frame."""

    code: CodeType
    offset: int = ...
    stack: list[Any]
    instructions: dict[int, Instruction]
    is_users: bool

    def __init__(self, frame: FrameType) -> None: ...
    def pop(self, count: int) -> list[Any]: ...

class Follower:
    unfollowed: list[CodeType]
    _reach: Reach
    _refuse: Refuse
    _stepper: Stepper
    _frames: dict[int, _Frame]
    _codes: dict[int, CodeType]
    _checked: dict[int, int]
    _calls: set[tuple[int, int]]
    _handled: BaseException | None
    _asides: int
    _pauses: int
    _count: int
    _is_told: bool

    def __init__(self, reach: Reach, refuse: Refuse) -> None: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...
    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """A block that each replay runs again, so that it needs no guards."""

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A block that goes unseen, at full speed."""

    def may_catch(self) -> bool:
        """Whether the user's code would handle an error that was raised here."""

    def _safely(self, listener: Callable[..., Any]) -> Callable[..., Any]:
        """An error of ours, as when the stack is nearly full, must not reach the user's code."""

    def _enter(self, frame: FrameType) -> bool: ...
    def _follows(self, frame: FrameType | None) -> bool: ...
    def _is_setting_up(self, frame: FrameType) -> bool:
        """Whether a frame is part of an import, or of a back end's loading."""

    def _is_ours(self, frame: FrameType) -> bool:
        """Whether a method of the library, which we have called, is of an object of our own."""

    def _guard_functions(self, code: CodeType) -> None:
        """A frame does not say which function it is of, so it may be any that has its code."""

    def _step(self, frame: FrameType, offset: int) -> None: ...
    def _load(self, frame: FrameType, known: _Frame, step: Instruction) -> None: ...
    def _operate(self, known: _Frame, step: Instruction) -> bool:
        """Model an instruction that takes values from the stack. False if it is of another kind."""

    def _note_names(self, frame: FrameType, known: _Frame, step: Instruction) -> None: ...
    def _expose(self, values: list[Any]) -> None: ...
    def _global(self, frame: FrameType, name: str) -> Any: ...
    def _cell(self, frame: FrameType, name: str) -> Any:
        """A frame does not show its cells, so this guards each of that name that has the value."""

    def _attribute(self, x: object, name: str) -> Any: ...
    def _item(self, x: Any, key: Any) -> Any: ...
    def _call(self, values: list[Any]) -> Any: ...
    def _match(self, kind: Any, names: Any) -> None: ...
    def _import(self, frame: FrameType, name: str, level: Any) -> None: ...

def callers(frame: FrameType | None) -> Iterator[FrameType]: ...
def _may_be_iterated(known: _Frame, caller: _Frame) -> bool:
    """Iterating over what has only a `__getitem__` takes an IndexError for the end."""

def _codes_in_reach(frame: FrameType) -> list[CodeType]:
    """A frame's code, with that of the user's functions and methods that it may call by name."""

def _local(frame: FrameType, name: str) -> Any: ...
def _resolved(reach: Reach, value: Any) -> Any:
    """What a name from `lazy import` is about to stand for."""
