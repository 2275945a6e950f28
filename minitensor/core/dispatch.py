"""Dispatch: look up the op's plan, run it, and record the result for autograd."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from minitensor.core import convert
from minitensor.core.autocasting import for_function
from minitensor.core.batches import batched, levels_of, outline_for
from minitensor.core.device_array import window_of
from minitensor.core.devices import CPU
from minitensor.core.errors import DeviceError, DTypeError, not_a_tensor
from minitensor.core.grad_mode import mode
from minitensor.core.graph import Node, kept_result, node_of, record, version_of
from minitensor.core.memory import release_idle
from minitensor.core.modes import active, casting, note_made, regions
from minitensor.core.op import Op, View
from minitensor.core.plan import Plan, plan_for, plans
from minitensor.core.rehearsal import plan_ahead
from minitensor.core.spec import Array, Spec, strided
from minitensor.core.tensor import Operand, Tensor, wrap
from minitensor.core.watching import observer

_observer = observer.get
_mode = mode.get
_plan = plans.get
_new = object.__new__
_CONVERTIBLE = (np.ndarray, np.generic, int, float, complex)

Given: TypeAlias = Operand | EllipsisType  # the ellipsis stands for no operand

MAX_VIEW_SPECS: int = 64  # that one view op keeps


def apply(op: Op, x: Given = ..., y: Given = ..., z: Given = ..., /, *rest: Operand) -> Tensor:
    """Run an op that has one result.

    Three operands are named, because a loop over them would add a fifth to a small op.
    """
    first = x._spec if isinstance(x, Tensor) else type(x)
    if y is ...:
        plan = _plan((op, first))
    else:
        second = y._spec if isinstance(y, Tensor) else type(y)
        if z is ...:
            plan = _plan((op, first, second))
        else:
            key = op, first, second, z._spec if isinstance(z, Tensor) else type(z)
            plan = _plan(_key([*key], rest) if rest else key)
    try:
        if plan is None or (make := plan.make) is None or active or _observer():
            operands = (
                (x, y, z, *rest) if z is not ... else (x, y)[: (x is not ...) + (y is not ...)]
            )
            return _in_stages(op, operands, plan)  # type: ignore[no-any-return]
        data, parents, saved = make(x, y, z, *rest) if rest else make(x, y, z)
    except MemoryError as error:  # as a kernel's own temporaries may raise
        if isinstance(error, DeviceError) or not release_idle():  # the host's blocks are no GPU's
            raise
        return apply(op, x, y, z, *rest)
    out = _new(Tensor)  # as in `wrap`
    out._data = data
    out._spec = spec = plan.result
    out._version = out._base = out._grad = None
    if parents is None:
        out._node, out._tracked = None, False
    else:
        out._node = node = Node(op, spec, parents, saved, plan)
        out._tracked = True
        if plan.keeps_result:
            node.results = [kept_result(out)]
    return out


def apply_many(op: Op, /, *operands: Operand) -> tuple[Tensor, ...]:
    """`apply`, for an op that may have several results."""
    results: Any = apply(op, *operands)
    return results if type(results) is tuple else (results,)


def apply_in_place(op: Op, targets: tuple[int, ...], *operands: Any, name: str = "") -> None:
    """Run an op, unrecorded, writing its k-th result over the operand `targets[k]`.

    The caller sees to it that no other operand overlaps a target.
    """
    if active:
        _staged(op, operands, targets)
    key: list[Any] = [op]
    for x in operands:
        key.append(x._spec if isinstance(x, Tensor) else type(x))
    key.append(targets)
    plan = _plan(tuple(key))
    if plan is None:
        operands = _without_arrays(op, operands)
        for index in targets:  # so no plan ever writes to a broadcast view
            check_writable(name or op.name, operands[index])
        plan = _plan_for(op, operands, targets)
    for index in targets:
        if not operands[index]._data.flags.writeable:
            check_writable(name or op.name, operands[index])
    if (make := plan.make) and not _observer():
        make(*operands)
    elif plan.allocators:
        _run(plan, operands, [operands[index]._data for index in targets])
    else:
        levels_of(*operands)[-1].apply(plan, operands)
    for index in targets:
        version = operands[index]._version or version_of(operands[index])
        version.count += 1
        version.writer = name or op.name


def view(op: View, x: Tensor) -> Tensor:
    """Make a view. It shares its base's write counter, and follows its base's history."""
    out = _new(Tensor)  # as in `wrap`
    if spec := op.specs.get(x._spec):
        out._data = op.view(x._data)
    else:
        out._data, spec = _window(op, x)
    out._spec = spec
    out._version = version = x._version or version_of(x)
    out._node = out._grad = None
    node = node_of(x) if x._tracked else None
    # Under no_grad, a view of a tensor that has a history is cut off from it, as by detach().
    if node is None or _mode()[0]:
        out._base = base = x if x._base is None else x._base
        out._base_node, out._tracked = base._node, True
        if node is not None:
            out._node = own = Node(op, spec, (node,), (x._spec,))
            own.version = version.count
    else:
        out._base, out._tracked = None, False
    if active:
        note_made(out)
    if watching := _observer():
        watching.view(op, x._spec, spec)
    return out


def as_tensor(name: str, x: object) -> Tensor:
    """An argument that must be a tensor. NumPy arrays and numbers are converted.

    Under autocast, it gets the dtype in which the function of this name runs.
    """
    if isinstance(x, Tensor):
        return for_function(name, x) if active else x
    if isinstance(x, _CONVERTIBLE):
        converted = convert.from_data(name, x, None, copy=None)
        if isinstance(x, np.ndarray):
            version_of(converted).borrowed = True
        return as_tensor(name, converted)
    raise DTypeError(f"{name}: expected a tensor, got {not_a_tensor(type(x))}")


def check_writable(name: str, x: Tensor) -> None:
    """Refuse a write to memory that is read-only or that several elements share."""
    if not x._data.flags.writeable or x._spec.overlaps_itself:
        raise ValueError(
            f"{name}: the tensor of shape {x.shape} is read-only, being a broadcast view or "
            "sharing a read-only array; write to a clone() of it"
        )


def _key(key: list[Any], operands: Sequence[Any]) -> tuple[Any, ...]:
    """A key of `plans`, with more operands: a tensor by its spec, and a number by its type."""
    for x in operands:
        key.append(x._spec if isinstance(x, Tensor) else type(x))
    return tuple(key)


def _in_stages(op: Op, operands: tuple[Any, ...], plan: Plan | None) -> Any:
    """For what `Plan.make` does not serve: a new plan, a mode, an observer, or several results."""
    if active:
        operands = _staged(op, operands, ())
        plan = _plan(_key([op], operands))
    if plan is None:
        operands = _without_arrays(op, operands)
        plan = _plan_for(op, operands, ())
    if plan.allocators:
        outputs = [*map(operator.call, plan.allocators)]
        results = tuple(map(wrap, outputs, plan.call.results))
        _run(plan, operands, outputs)
    else:
        results = levels_of(*operands)[-1].apply(plan, operands)
    if _mode()[0]:
        record(op, operands, results, plan)
    return results if len(results) > 1 else results[0]


def _without_arrays(op: Op, operands: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([as_tensor(op.name, x) if isinstance(x, np.ndarray) else x for x in operands])


def _plan_for(op: Op, operands: Sequence[Any], in_place: tuple[int, ...]) -> Plan:
    given = _key([], operands)
    if levels_of(*given):
        return outline_for(op, given, in_place)
    return plan_for(op, given, in_place) if in_place else plan_ahead(op, given, operands)


def _window(op: View, x: Tensor) -> tuple[Array, Spec]:
    """A view's array and its spec, which the op then keeps if it can."""
    given = x._spec
    dtype = op.result_dtype(given.dtype)
    if given.device is not CPU or given.batch:
        data, spec = window_of(x._data, op.view, dtype)
        return data, batched(spec, given.batch)
    data = op.view(x._data)
    spec = strided(data.shape, data.strides, dtype)
    if op.keeps_specs:
        if len(op.specs) >= MAX_VIEW_SPECS:
            op.specs.clear()
        op.specs[given] = spec
    return data, spec


def _staged(op: Op, operands: tuple[Any, ...], in_place: tuple[int, ...]) -> tuple[Any, ...]:
    """The operands after autocast, once the regions have seen them.

    Only functions narrow: by the time of its op, one may have widened its operands on purpose.
    """
    for region in regions.get():
        region.use(operands, in_place)
    if in_place or casting() is None:
        return operands
    return tuple(
        [for_function(op.name, x, narrows=False) if isinstance(x, Tensor) else x for x in operands]
    )


def _run(plan: Plan, operands: Sequence[Any], outputs: list[Array]) -> None:
    arrays = [x._data if isinstance(x, Tensor) else x for x in operands]
    if watching := _observer():
        watching.run(plan, operands, outputs, lambda: plan.run(*plan.changed(arrays), *outputs))
    else:
        plan.run(*(plan.changed(arrays) if plan.changes else arrays), *outputs)
