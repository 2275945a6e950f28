# Made from the source by tools/make_stubs.py.
"""Plans: all that can be decided about an op before its values are known.

    wrap scalars -> promote -> transform -> infer -> select a kernel

None of these steps looks at a value, so their outcome is worked out once and kept.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType, Kind
from minitensor.core.op import Op, Transform
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.spec import Array, Spec

Described: TypeAlias = Spec | type
_F = TypeVar("_F", bound=Callable[..., Any])
MAX_BYTES: int = ...
PLAN_BYTES: int = ...

class Change(NamedTuple):
    """A transform of one operand."""

    operand: int
    convert: Callable[[Any], Array]
    reason: str

class Plan:
    """How to run one op on operands of given specs."""

    __slots__ = (
        "allocate",
        "allocators",
        "call",
        "changes",
        "given",
        "keeps_result",
        "kernel",
        "make",
        "result",
        "run",
    )
    given: tuple[Described, ...]
    call: Call
    changes: tuple[Change, ...]
    kernel: Kernel
    run: Run
    allocators: tuple[Callable[[], Array], ...]
    allocate: Callable[[], Array]
    result: Spec
    make: Callable[..., Any] | None
    keeps_result: bool

    def __init__(
        self, op: Op, given: Sequence[Described], in_place: tuple[int, ...] = ()
    ) -> None: ...
    def _choose(self, call: Call, *, native: bool) -> None: ...
    @classmethod
    def native(cls, call: Call) -> Plan:
        """The plan of a call that needs no transforms, with a compiled kernel if there is one."""

    def standing_for(self, call: Call) -> Plan:
        """This plan's kernel, described as another call."""

    def changed(self, arrays: Sequence[Any]) -> list[Array]:
        """The operands' raw values, transformed."""

    def compute(self, array: Array) -> Array:
        """The result of an op that has one operand, on raw memory."""

plans: dict[tuple[Any, ...], Plan] = ...

def plan_for(op: Op, given: Sequence[Described], in_place: tuple[int, ...] = ()) -> Plan:
    """The plan for an op on these operands, from the cache if it is there."""

def planned(function: _F) -> _F:
    """Keep what a function works out from a call's arguments, such as the op, with the plans.

    Equal arguments share an answer, so they must be of one type and immutable: shapes, dtypes,
    devices, and what `as_int` and `as_ints` have given. Errors are not kept.
    """

def _keep(key: tuple[Any, ...], plan: Plan) -> None: ...
def _common_device(op: Op, given: Sequence[Described], flags: list[Transform]) -> Device: ...
def _kind(scalar_type: type) -> Kind: ...
def _promoted(op: Op, given: Sequence[Described], flags: list[Transform]) -> DType: ...
def _transform(
    op: Op, index: int, given: Described, flags: Transform, dtype: DType
) -> tuple[Spec, Change | None]:
    """An operand as the kernel will see it, and how it gets that way."""

def _copy(op: Op, index: int, given: Spec, reason: str) -> tuple[Spec, Change]:
    """A transform that is itself an op."""

def _targets(
    given: tuple[Described, ...],
    operands: Sequence[Spec],
    results: tuple[Spec, ...],
    in_place: tuple[int, ...],
) -> tuple[Spec, ...]:
    """The operands that an in-place call writes, checked against the inferred results."""
