# Made from the source by tools/make_stubs.py.
"""Dispatch: look up the op's plan, run it, and record the result for autograd."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias
from minitensor.core.op import Op, View
from minitensor.core.plan import Plan
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor

_Prepared: TypeAlias = tuple[Plan, Sequence[Any], list[Any]]

def apply(op: Op, x: Operand, y: Operand | EllipsisType = ..., /) -> Tensor:
    """Run an op that has one or two operands and one result.

    This is `apply_many` with its loops written out for a plan that is already made, because on
    small tensors they would take half of the time.
    """

def apply_many(op: Op, *operands: Operand) -> tuple[Tensor, ...]:
    """Run any op, and return all its results."""

def apply_in_place(op: Op, targets: tuple[int, ...], *operands: Operand, name: str = "") -> None:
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

def _prepare(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> _Prepared:
    """The plan, the operands with NumPy arrays made tensors, and their raw values."""

def _staged(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> Sequence[Any]:
    """The operands after autocast, once the regions have seen them.

    Only functions narrow: by the time of its op, one may have widened its operands on purpose.
    """

def _transformed(plan: Plan, arrays: Sequence[Any]) -> tuple[Array, ...]: ...
def _run(plan: Plan, given: Sequence[Any], arrays: Sequence[Any], outputs: list[Array]) -> None: ...
