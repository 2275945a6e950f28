"""Plans: all that can be decided about an op before its values are known.

    wrap scalars -> promote -> transform -> infer -> select a kernel

None of these steps looks at a value, so their outcome is worked out once and kept.
"""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import minitensor as mt
from minitensor.core import dtypes, registry, threads
from minitensor.core.devices import CPU, Device
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import (
    DeviceError,
    DTypeError,
    MinitensorError,
    ShapeError,
    not_a_tensor,
)
from minitensor.core.memory import allocator
from minitensor.core.op import Keep, Op, Transform
from minitensor.core.promotion import promote, scalar_kind
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.scalars import scalar_operands
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.unrolling import unrolled

# A tensor is described by its spec, and a scalar by its type.
Described: TypeAlias = Spec | type
_F = TypeVar("_F", bound=Callable[..., Any])

MAX_BYTES: int = 16 << 20  # that the cached plans hold
PLAN_BYTES: int = 4096  # about what one holds, besides its kernel's parameters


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

    given: tuple[Described, ...]  # the operands before they are transformed
    call: Call
    changes: tuple[Change, ...]
    kernel: Kernel
    run: Run
    allocators: tuple[Callable[[], Array], ...]
    # The first of the allocators and of the results, at hand for ops that have only one.
    allocate: Callable[[], Array]
    result: Spec
    # The transforms, the allocation and the kernel as one function: see `unrolling.py`.
    make: Callable[..., Any] | None
    keeps_result: bool

    def __init__(self, op: Op, given: Sequence[Described], in_place: tuple[int, ...] = ()) -> None:
        self.given = tuple(given)
        flags = [op.transform_of(i) for i in range(len(given))]
        device = _common_device(op, given, flags)
        dtype = _promoted(op, given, flags)
        operands, changes = [], []
        for index, flag in enumerate(flags):
            spec, change = _transform(op, index, given[index], flag, dtype)
            changes.append(change)
            if spec.device is not device and not (
                spec.device is CPU and op.by_value(spec, index == len(given) - 1)
            ):
                spec, change = _copy(mt.ops.casting.Move(device), index, spec, f"moved to {device}")
                changes.append(change)
            operands.append(spec)
        self.changes = tuple(filter(None, changes))
        inferred, place = op.infer(dtype, *operands), op.result_device(device)
        results = tuple(
            x.on(place) for x in (inferred if isinstance(inferred, tuple) else (inferred,))
        )
        if in_place:
            results = _targets(self.given, operands, results, in_place)
        self._choose(Call(op, dtype, tuple(operands), results, in_place), native=False)

    def _choose(self, call: Call, *, native: bool) -> None:
        places = [x.device for x in call.results + call.operands if x.device is not CPU]
        self.call, self.kernel = call, registry.select(call, [*places, CPU][0].type, native=native)
        self.run = self.kernel.build(call)
        self.allocators = tuple(map(allocator, call.results))
        self.allocate, self.result = self.allocators[0], call.results[0]
        self.make = None if native else unrolled(self)
        self.keeps_result = Keep.RESULT in call.op.keeps

    @classmethod
    def native(cls, call: Call) -> Plan:
        """The plan of a call that needs no transforms, with a compiled kernel if there is one."""
        plan = plans.get(call)
        if plan is None:
            plan = cls.__new__(cls)
            plan.given, plan.changes = call.operands, ()
            plan._choose(call, native=True)
            _keep(call, plan)
        return plan

    def standing_for(self, call: Call) -> Plan:
        """This plan's kernel, described as another call."""
        plan = copy.copy(self)
        plan.call, plan.given = call, call.operands
        return plan

    def changed(self, arrays: Sequence[Any]) -> list[Array]:
        """The operands' raw values, transformed."""
        changed = list(arrays)
        for index, convert, _ in self.changes:
            changed[index] = convert(changed[index])
        return changed

    def compute(self, array: Array) -> Array:
        """The result of an op that has one operand, on raw memory."""
        for change in self.changes:
            array = change.convert(array)
        result = self.allocate()
        self.run(array, result)
        return result


plans: dict[tuple[Any, ...], Plan] = {}
_held = 0  # bytes
registry.listeners.append(plans.clear)
threads.listeners.append(plans.clear)


def plan_for(op: Op, given: Sequence[Described], in_place: tuple[int, ...] = ()) -> Plan:
    """The plan for an op on these operands, from the cache if it is there."""
    key = (op, *given, in_place) if in_place else (op, *given)
    plan = plans.get(key)
    if plan is None:
        try:
            plan = Plan(op, given, in_place)
        except MinitensorError as error:
            error.args = (f"{op.name}: {error}",)
            raise
        _keep(key, plan)
    return plan


def planned(function: _F) -> _F:
    """Keep what a function works out from a call's arguments, such as the op, with the plans.

    Equal arguments share an answer, so they must be of one type and immutable: shapes, dtypes,
    devices, and what `as_int` and `as_ints` have given. Errors are not kept.
    """
    cached = functools.lru_cache(maxsize=1024)(function)
    registry.listeners.append(cached.cache_clear)
    return cast("_F", cached)


def _keep(key: tuple[Any, ...], plan: Plan) -> None:
    global _held
    parameters = getattr(inspect.unwrap(plan.run), "__self__", None)
    size = PLAN_BYTES + 2 * getattr(parameters, "nbytes", 0)  # once packed, and once as they were
    if not plans or _held + size > MAX_BYTES:
        plans.clear()  # compiled kernels outlive this, so plans are cheap to make again
        _held = 0
    plans[key], _held = plan, _held + size


def _common_device(op: Op, given: Sequence[Described], flags: list[Transform]) -> Device:
    tensors = [(i, x) for i, x in enumerate(given) if isinstance(x, Spec)]
    fixed = {
        x.device
        for i, x in tensors
        if Transform.MOVE not in flags[i]
        and not (x.device is CPU and (x.ndim == 0 or op.by_value(x, i == len(given) - 1)))
    }
    if len(fixed) > 1:
        names = " and ".join(sorted(map(str, fixed)))
        raise DeviceError(f"the operands are on {names}; move them together with to()")
    return fixed.pop() if fixed else CPU


def _kind(scalar_type: type) -> Kind:
    kind = scalar_kind(scalar_type)
    if kind is None:
        got = not_a_tensor(scalar_type)
        raise DTypeError(f"expected a tensor, an array or a number, got {got}")
    return kind


def _promoted(op: Op, given: Sequence[Described], flags: list[Transform]) -> DType:
    types = [x.dtype if isinstance(x, Spec) else _kind(x) for x in given]
    taking_part = [t for t, flag in zip(types, flags, strict=True) if Transform.CAST in flag]
    dtype = op.fixed_dtype() or promote(taking_part or types[:1], op.promote)
    if dtype not in op.accepts:
        raise DTypeError(
            f"{dtype} is not supported; cast with astype to one of {dtypes.describe(op.accepts)}"
        )
    return dtype


def _transform(
    op: Op, index: int, given: Described, flags: Transform, dtype: DType
) -> tuple[Spec, Change | None]:
    """An operand as the kernel will see it, and how it gets that way."""
    casts = Transform.CAST in flags
    if not isinstance(given, Spec):
        if not casts:
            dtype = dtypes.DEFAULTS[_kind(given)]
        elif op.wide_scalars:
            dtype = dtypes.compute_dtype(dtype)
        wrap = scalar_operands(op.name, dtype, given)
        return dense((), dtype), Change(index, wrap, f"{given.__name__} scalar wrapped as {dtype}")
    if casts and given.dtype is not dtype:
        reason = f"{given.dtype} cast to the promoted dtype, {dtype}"
    elif Transform.CONTIGUOUS in flags and not given.contiguous:
        dtype, reason = given.dtype, "copied, because the op needs contiguous memory"
    else:
        return given, None
    return _copy(mt.ops.casting.Cast(dtype), index, given, reason)


def _copy(op: Op, index: int, given: Spec, reason: str) -> tuple[Spec, Change]:
    """A transform that is itself an op."""
    plan = plan_for(op, [given])
    return plan.result, Change(index, plan.compute, reason)


def _targets(
    given: tuple[Described, ...],
    operands: Sequence[Spec],
    results: tuple[Spec, ...],
    in_place: tuple[int, ...],
) -> tuple[Spec, ...]:
    """The operands that an in-place call writes, checked against the inferred results."""
    for index, result in zip(in_place, results, strict=True):
        target = operands[index]
        if target.device is not result.device:
            raise DeviceError(f"a result on {result.device} cannot be written on {target.device}")
        if target is not given[index] or target.dtype is not result.dtype:
            raise DTypeError(f"a {result.dtype} result cannot be written over {given[index]}")
        if target.shape != result.shape:
            raise ShapeError(f"a result of shape {result.shape} does not fit in {target.shape}")
    return tuple(operands[index] for index in in_place)
