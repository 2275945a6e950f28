"""Plans: all that can be decided about an op before its values are known.

    wrap scalars -> promote -> transform -> infer -> select a kernel

None of these steps looks at a value, so their outcome is worked out once and kept.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import dtypes, registry, threads
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DeviceError, DTypeError, MinitensorError, ShapeError
from minitensor.core.memory import allocator
from minitensor.core.op import Op, Transform
from minitensor.core.promotion import promote, scalar_kind
from minitensor.core.quiet import quiet
from minitensor.core.registry import Call, Kernel, Run
from minitensor.core.spec import Array, Spec, dense

# A tensor is described by its spec, and a scalar by its type.
Described: TypeAlias = Spec | type

MAX_PLANS: int = 4096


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
        "kernel",
        "result",
        "run",
        "ufunc",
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
    # Set if the kernel is just a NumPy ufunc, which is quicker when it makes its own result.
    ufunc: Any

    def __init__(self, op: Op, given: Sequence[Described], in_place: tuple[int, ...] = ()) -> None:
        self.given = tuple(given)
        flags = [op.transforms[min(i, len(op.transforms) - 1)] for i in range(len(given))]
        device = _common_device(given, flags)
        dtype = _promoted(op, given, flags)
        pairs = [_transform(op, i, given[i], flags[i], dtype) for i in range(len(given))]
        operands = tuple(spec for spec, _ in pairs)
        self.changes = tuple(change for _, change in pairs if change)
        inferred = op.infer(dtype, *operands)
        results = inferred if isinstance(inferred, tuple) else (inferred,)
        if in_place:
            results = _targets(self.given, operands, results, in_place)
        self.call = Call(op, dtype, operands, results, in_place)
        self.kernel = registry.select(self.call, device)
        self.run = self.kernel.build(self.call)
        self.ufunc = getattr(self.run, "ufunc", None)
        self.allocators = tuple(map(allocator, results))
        self.allocate, self.result = self.allocators[0], results[0]


plans: dict[tuple[Any, ...], Plan] = {}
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
        if len(plans) >= MAX_PLANS:
            plans.clear()  # compiled kernels outlive this, so plans are cheap to make again
        plans[key] = plan
    return plan


def scalar_array(name: str, dtype: DType, value: Any) -> Array:
    """A number as a 0-d array. A float may round; an integer must be in the dtype's range."""
    if isinstance(value, np.generic):
        value = value.item()
    try:
        if dtype is dtypes.bfloat16:
            return quiet().run(np.array, float(value), dtype._numpy)
        return quiet().run(np.array, value, dtype._numpy)
    except OverflowError:
        raise OverflowError(
            f"{name}: {value} is out of range for {dtype}; cast the tensor to a wider dtype"
        ) from None


def _common_device(given: Sequence[Described], flags: list[Transform]) -> str:
    specs = [(x, flag) for x, flag in zip(given, flags, strict=True) if isinstance(x, Spec)]
    fixed = {x.device for x, flag in specs if x.ndim and Transform.MOVE not in flag}
    if len(fixed) > 1:
        names = " and ".join(sorted(map(str, fixed)))
        raise DeviceError(f"the operands are on {names}; move them together with to()")
    return fixed.pop().type if fixed else "cpu"


def _kind(scalar_type: type) -> Kind:
    kind = scalar_kind(scalar_type)
    if kind is None:
        raise DTypeError(
            f"expected a tensor, an array or a number, got {scalar_type.__name__}; "
            "convert it with mt.tensor"
        )
    return kind


def _promoted(op: Op, given: Sequence[Described], flags: list[Transform]) -> DType:
    types = [x.dtype if isinstance(x, Spec) else _kind(x) for x in given]
    taking_part = [t for t, flag in zip(types, flags, strict=True) if Transform.CAST in flag]
    dtype = promote(taking_part or types[:1], op.promote)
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
        wrap = functools.partial(scalar_array, op.name, dtype)
        return dense((), dtype), Change(index, wrap, f"{given.__name__} scalar wrapped as {dtype}")
    if casts and given.dtype is not dtype:
        reason = f"{given.dtype} cast to the promoted dtype, {dtype}"
    elif Transform.CONTIGUOUS in flags and not given.contiguous:
        dtype, reason = given.dtype, "copied, because the op needs contiguous memory"
    else:
        return given, None
    copy = plan_for(mt.ops.casting.Cast(dtype), [given])

    def convert(array: Array) -> Array:
        converted = copy.allocate()
        copy.run(array, converted)
        return converted

    return copy.result, Change(index, convert, reason)


def _targets(
    given: tuple[Described, ...],
    operands: tuple[Spec, ...],
    results: tuple[Spec, ...],
    in_place: tuple[int, ...],
) -> tuple[Spec, ...]:
    """The operands that an in-place call writes, checked against the inferred results."""
    for index, result in zip(in_place, results, strict=True):
        target = operands[index]
        if target is not given[index] or target.dtype is not result.dtype:
            raise DTypeError(f"a {result.dtype} result cannot be written over {given[index]}")
        if target.shape != result.shape:
            raise ShapeError(f"a result of shape {result.shape} does not fit in {target.shape}")
    return tuple(operands[index] for index in in_place)
