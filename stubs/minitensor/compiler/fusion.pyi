# Made from the source by tools/make_stubs.py.
"""Making fewer steps: dropping those that nothing needs, and joining elementwise ones to others."""

import collections
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple
from minitensor.compiler.steps import Buffer, Callback, Step, Steps, Window
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call
from minitensor.core.spec import Spec

MAX_ARRAYS: int = ...
MAX_OPS: int = ...
REACH: int = ...

class Member(NamedTuple):
    """One op of a fused formula. Values are numbered: the operands, then each op's results."""

    name: str
    formula: Any
    arguments: tuple[int, ...]
    types: tuple[DType, ...]

class Fused(Elementwise):
    """Several elementwise ops as one formula, so that the values between stay in registers."""

    operands: int
    members: tuple[Member, ...]
    returned: tuple[int, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        ...
    def formula(self, dtype: DType) -> Any: ...

def _composed(op: Fused) -> Any: ...
def _as_stored(dtype: DType) -> Any:
    """What a value would be after a trip through memory, so that fusing changes no result."""

def simplified(steps: Steps, kept: Collection[Buffer]) -> Steps:
    """The same effects on the memory from outside and on the `kept` buffers, in fewer steps."""

def _lowered(step: Step | Callback) -> Steps:
    """A concatenation as copies, for which there is a compiled kernel."""

def _without_copies_of_constants(steps: Steps, kept: Collection[Buffer]) -> Steps: ...
def can_fail(call: Call) -> bool:
    """Whether a kernel may raise an error for some values."""

def _can_raise(op: Elementwise, dtype: DType) -> bool: ...
def _needed(steps: Steps, kept: Collection[Buffer]) -> Steps: ...
def _is_plain(step: Step | Callback | None) -> bool:
    """Whether a step is nothing but a formula, of its operands' values alone, that cannot fail."""

def _memory(windows: Iterable[Window]) -> set[object]: ...
def _passes(step: Step, others: Iterable[Step | Callback | None]) -> bool:
    """Whether a step may change places with some others."""

def _meeting_place(steps: list[Any], first: int, second: int) -> int | None:
    """Where a step, and a later one that reads only whole results of it, can run as one."""

def _fused(steps: Steps, kept: Collection[Buffer]) -> Steps: ...
def _as_one(members: list[Step], group: Step, read: Collection[Buffer]) -> Step: ...
def _repeats_along(x: Window, shape: tuple[int, ...]) -> bool:
    """Whether an operand, broadcast to a shape, is just its own elements over and over."""

def _uses(steps: Steps, kept: Collection[Buffer]) -> collections.Counter[Buffer]: ...
def _with_epilogues(steps: Steps, kept: Collection[Buffer]) -> Steps: ...
def _joined(maker: Step, step: Step, is_last_use: bool) -> Step:
    """If nothing else reads the maker's result, the epilogue's first result takes its memory."""

def _without_detours(steps: Steps, kept: Collection[Buffer]) -> Steps:
    """A formula whose result is only copied, as into a concatenation, writes it there itself."""

def _redirected(maker: Step, source: Window, target: Window) -> Step | None:
    """A step that leaves its result where a copy of all of it would, if there is such a step."""

def _reshaped(spec: Spec, shape: tuple[int, ...]) -> Spec | None:
    """The same places in another shape, if strides can describe that."""
