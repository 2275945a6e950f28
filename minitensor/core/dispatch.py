"""Dispatch: look up the op's plan, run it, and record the result for autograd."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from minitensor.core import convert
from minitensor.core.autocasting import for_function
from minitensor.core.batches import SampleSpec, levels_of, outline_for
from minitensor.core.device_array import window_of
from minitensor.core.errors import DTypeError, type_name
from minitensor.core.grad_mode import mode
from minitensor.core.graph import Node, node_of, record, version_of
from minitensor.core.memory import release_idle
from minitensor.core.modes import active, casting, regions
from minitensor.core.op import Op, View
from minitensor.core.plan import Plan, plan_for, plans
from minitensor.core.quiet import quiet
from minitensor.core.spec import Array
from minitensor.core.tensor import Operand, Tensor, wrap
from minitensor.core.watching import observer

_observer = observer.get
_mode = mode.get
_plan = plans.get
_new = object.__new__

_Prepared: TypeAlias = tuple[Plan, Sequence[Any], list[Any]]


def apply(op: Op, x: Operand, y: Operand | EllipsisType = ..., /) -> Tensor:
    """Run an op that has one or two operands and one result.

    This is `apply_many` with its loops written out for a plan that is already made, because on
    small tensors they would take half of the time.
    """
    if not isinstance(x, Tensor) or active or _observer():
        plan = None
    elif isinstance(y, Tensor):
        plan, second = _plan((op, x._spec, y._spec)), y._data
        tracked = x._tracked or y._tracked
    else:
        plan, second = _plan((op, x._spec) if y is ... else (op, x._spec, type(y))), y  # type: ignore[assignment]
        tracked = x._tracked
    if plan is None:
        return (apply_many(op, x) if y is ... else apply_many(op, x, y))[0]
    first = x._data  # type: ignore[union-attr]
    out = _new(Tensor)  # as in `wrap`
    try:
        if plan.changes:
            first, second = _transformed(plan, (first, second))
        if plan.ufunc is None:
            out._data = data = plan.allocate()
            plan.run(first, data) if y is ... else plan.run(first, second, data)
        elif y is ...:
            out._data = quiet().run(plan.ufunc, first)
        else:
            out._data = quiet().run(plan.ufunc, first, second)
    except MemoryError:
        if not release_idle():
            raise
        return apply(op, x, y)
    out._spec = plan.result
    out._version = out._node = out._base = out._grad = None
    out._tracked = False
    if tracked and _mode()[0]:
        record(op, (x,) if y is ... else (x, y), (out,), plan)
    return out


def apply_many(op: Op, *operands: Operand) -> tuple[Tensor, ...]:
    """Run any op, and return all its results."""
    plan, given, arrays = _prepare(op, _staged(op, operands, ()) if active else operands, ())
    try:
        if len(plan.allocators) == 1:
            outputs = [plan.allocate()]
            results: tuple[Tensor, ...] = (wrap(outputs[0], plan.result),)
            _run(plan, given, arrays, outputs)
        elif plan.allocators:
            outputs = [allocate() for allocate in plan.allocators]
            results = tuple(map(wrap, outputs, plan.call.results))
            _run(plan, given, arrays, outputs)
        else:
            results = levels_of(*given)[-1].apply(plan, given)
    except MemoryError:  # as a kernel's own temporaries may raise
        if not release_idle():
            raise
        return apply_many(op, *operands)
    if _mode()[0]:
        record(op, given, results, plan)
    return results


def apply_in_place(op: Op, targets: tuple[int, ...], *operands: Operand, name: str = "") -> None:
    """Run an op, unrecorded, writing its k-th result over the operand `targets[k]`.

    The caller sees to it that no other operand overlaps a target.
    """
    if active:
        _staged(op, operands, targets)
    plan, given, arrays = _prepare(op, operands, targets)
    name = name or op.name
    outputs = []
    for index in targets:
        outputs.append(array := arrays[index])
        if not array.flags.writeable:
            check_writable(name, given[index])
    if not plan.allocators:
        levels_of(*given)[-1].apply(plan, given)
    elif plan.changes or _observer():
        _run(plan, given, arrays, outputs)
    else:
        plan.run(*arrays, *outputs)
    for index in targets:
        version = given[index]._version or version_of(given[index])
        version.count += 1
        version.writer = name


def view(op: View, x: Tensor) -> Tensor:
    """Make a view. It shares its base's write counter, and follows its base's history."""
    data, spec = window_of(x._data, op.view, x._spec.dtype)
    if x._spec.batch:
        spec = SampleSpec(spec, x._spec.batch)
    out = wrap(data, spec)
    out._version = version = x._version or version_of(x)
    node = node_of(x) if x._tracked else None
    # Under no_grad, a view of a tensor that has a history is cut off from it, as by detach().
    if node is None or _mode()[0]:
        out._base = base = x if x._base is None else x._base
        out._base_node = base._node
        out._tracked = True
        if node is not None:
            out._node = Node(op, spec, (node,), (x._spec,))
            out._node.version = version.count
    if watching := _observer():
        watching.view(op, x._spec, spec)
    return out


def as_tensor(name: str, x: object) -> Tensor:
    """An argument that must be a tensor. NumPy arrays and numbers are converted.

    Under autocast, it gets the dtype in which the function of this name runs.
    """
    if isinstance(x, Tensor):
        return for_function(name, x) if active else x
    if isinstance(x, np.ndarray | np.generic | int | float | complex):
        converted = convert.from_data(name, x, None, copy=None)
        if isinstance(x, np.ndarray):
            version_of(converted).borrowed = True
        return as_tensor(name, converted)
    raise DTypeError(
        f"{name}: expected a tensor, got {type_name(type(x))}; convert it with mt.tensor"
    )


def check_writable(name: str, x: Tensor) -> None:
    """Refuse a write to memory that is read-only or that several elements share."""
    if not x._data.flags.writeable or x._spec.overlaps_itself:
        raise ValueError(
            f"{name}: the tensor of shape {x.shape} is read-only, being a broadcast view or "
            "sharing a read-only array; write to a clone() of it"
        )


def _prepare(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> _Prepared:
    """The plan, the operands with NumPy arrays made tensors, and their raw values."""
    key: list[Any] = [op]
    arrays: list[Any] = []
    for x in operands:
        if isinstance(x, Tensor):
            key.append(x._spec)
            arrays.append(x._data)
        elif isinstance(x, np.ndarray):
            converted = [
                as_tensor(op.name, x) if isinstance(x, np.ndarray) else x for x in operands
            ]
            return _prepare(op, converted, in_place)
        else:
            key.append(type(x))
            arrays.append(x)
    plan = _plan((*key, in_place) if in_place else tuple(key))
    if plan is None:
        for index in in_place:  # so no plan ever writes to a broadcast view
            check_writable(op.name, operands[index])
        plan = (outline_for if levels_of(*key) else plan_for)(op, key[1:], in_place)
    return plan, operands, arrays


def _staged(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> Sequence[Any]:
    """The operands after autocast, once the regions have seen them.

    Only functions narrow: by the time of its op, one may have widened its operands on purpose.
    """
    for region in regions.get():
        region.use(operands, in_place)
    if in_place or casting() is None:
        return operands
    return [
        for_function(op.name, x, narrows=False) if isinstance(x, Tensor) else x for x in operands
    ]


def _transformed(plan: Plan, arrays: Sequence[Any]) -> tuple[Array, ...]:
    changed = list(arrays)
    for index, convert_operand, _ in plan.changes:
        changed[index] = convert_operand(changed[index])
    return tuple(changed)


def _run(plan: Plan, given: Sequence[Any], arrays: Sequence[Any], outputs: list[Array]) -> None:
    if watching := _observer():
        watching.run(plan, given, outputs, lambda: plan.run(*_transformed(plan, arrays), *outputs))
    else:
        plan.run(*(_transformed(plan, arrays) if plan.changes else arrays), *outputs)
