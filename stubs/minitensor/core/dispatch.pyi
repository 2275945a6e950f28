# Made from the source by tools/make_stubs.py.
"""Dispatch: look up the op's plan, run it, and record the result for autograd."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias
from minitensor.core.op import Op, View
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor

Given: TypeAlias = Operand | EllipsisType
MAX_VIEW_SPECS: int = ...

def apply(op: Op, x: Given = ..., y: Given = ..., z: Given = ..., /, *rest: Operand) -> Tensor:
    """Run an op that has one result.

    Three operands are named, because a loop over them would add a fifth to a small op.
    """

def apply_many(op: Op, /, *operands: Operand) -> tuple[Tensor, ...]:
    """`apply`, for an op that may have several results."""

def apply_in_place(op: Op, targets: tuple[int, ...], *operands: Any, name: str = "") -> None:
    """Run an op, unrecorded, writing its k-th result over the operand `targets[k]`.

    The caller sees to it that no other operand overlaps a target.
    """

def view(op: View, x: Tensor) -> Tensor:
    """Make a view. It shares its base's write counter, and follows its base's history."""

def as_tensor(name: str, x: object) -> Tensor:
    """An argument that must be a tensor. NumPy arrays and numbers are converted.

    Under autocast, it gets the dtype in which the function of this name runs.
    """

def check_writable(name: str, x: Tensor) -> None:
    """Refuse a write to memory that is read-only or that several elements share."""

def _key(key: list[Any], operands: Sequence[Any]) -> tuple[Any, ...]:
    """A key of `plans`, with more operands: a tensor by its spec, and a number by its type."""

def _in_stages(op: Op, operands: tuple[Any, ...], plan: Plan | None) -> Any:
    """For what `Plan.make` does not serve: a new plan, a mode, an observer, or several results."""

def _without_arrays(op: Op, operands: Sequence[Any]) -> tuple[Any, ...]: ...
def _plan_for(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> Plan: ...
def _window(op: View, x: Tensor) -> tuple[Array, Spec]:
    """A view's array and its spec, which the op then keeps if it can."""

def _staged(op: Op, operands: tuple[Any, ...], in_place: tuple[int, ...]) -> tuple[Any, ...]:
    """The operands after autocast, once the regions have seen them.

    Only functions narrow: by the time of its op, one may have widened its operands on purpose.
    """

def _run(plan: Plan, operands: Sequence[Any], outputs: list[Array]) -> None: ...
