"""Making fewer steps: dropping those that nothing needs, and joining elementwise ones to others."""

from __future__ import annotations

import collections
import functools
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.compiler.steps import Buffer, Callback, Kind, Step, Steps, Window
from minitensor.core import registry
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.plan import Plan
from minitensor.core.registry import Call
from minitensor.core.spec import Spec, strided
from minitensor.machinery import formulas
from minitensor.machinery.cpu import pool
from minitensor.machinery.signatures import stored_as
from minitensor.ops.casting import Cast
from minitensor.ops.joining import Concat
from minitensor.ops.writing import Assign
from minitensor.scalar_math import Scalar, identity

MAX_ARRAYS: int = 32
MAX_OPS: int = 48
REACH: int = 64  # how many steps apart two may lie and still be joined


class Member(NamedTuple):
    """One op of a fused formula. Values are numbered: the operands, then each op's results."""

    name: str
    formula: Any
    arguments: tuple[int, ...]
    types: tuple[DType, ...]  # of its results


class Fused(Elementwise):
    """Several elementwise ops as one formula, so that the values between stay in registers."""

    operands: int
    members: tuple[Member, ...]
    returned: tuple[int, ...]

    hoists_scalars = True

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"fused({', '.join(member.name for member in self.members)})"

    def formula(self, dtype: DType) -> Any:
        return _composed(self)


@functools.lru_cache(maxsize=1024)
def _composed(op: Fused) -> Any:
    names: dict[str, Any] = {"__name__": __name__}
    lines, count = [f"def fused({', '.join(f'v{i}' for i in range(op.operands))}):"], op.operands
    for k, member in enumerate(op.members):
        names[f"op{k}"] = member.formula
        own = range(count, count + len(member.types))
        arguments = ", ".join(f"v{i}" for i in member.arguments)
        lines.append(f"{', '.join(f'v{i}' for i in own)} = op{k}({arguments})  # {member.name!r}")
        for i, dtype in zip(own, member.types, strict=True):
            names[f"as_{dtype}"] = _as_stored(dtype)
            lines.append(f"v{i} = as_{dtype}(v{i})")
        count = own.stop
    source = "\n    ".join([*lines, f"return {', '.join(f'v{i}' for i in op.returned)}"])
    exec(source, names)
    names["fused"].source = source
    return names["fused"]


@functools.cache
def _as_stored(dtype: DType) -> Any:
    """What a value would be after a trip through memory, so that fusing changes no result."""
    (load, store), kind = codec(dtype), stored_as(dtype)

    def rounded(x: Scalar) -> Scalar:
        return load(kind(store(x)))

    return kind if load is store is identity else rounded


def simplified(steps: Steps, kept: Collection[Buffer]) -> Steps:
    """The same effects on the memory from outside and on the `kept` buffers, in fewer steps."""
    steps = _needed(
        [part for step in _without_copies_of_constants(steps, kept) for part in _lowered(step)],
        kept,
    )
    return _without_detours(_with_epilogues(_fused(steps, kept), kept), kept)


def _lowered(step: Step | Callback) -> Steps:
    """A concatenation as copies, for which there is a compiled kernel."""
    if isinstance(step, Callback) or not isinstance(step.call.op, Concat):
        return [step]
    (out,), offset, copies = step.results, 0, []
    for given, own in zip(step.operands, step.call.op.with_axis(step.call).operands, strict=True):
        part = Window(given.buffer, given.offset, own)
        spec = strided(part.spec.shape, out.spec.strides, out.spec.dtype).on(out.spec.device)
        target = Window(out.buffer, offset, spec)
        copies.append(
            Step(
                Call(Assign(), spec.dtype, (spec, part.spec), (spec,), (0,)),
                (target, part),
                (target,),
            )
        )
        offset += spec.shape[step.call.op.axis] * spec.strides[step.call.op.axis]
    return [*copies]


def _without_copies_of_constants(steps: Steps, kept: Collection[Buffer]) -> Steps:
    changed = {
        x.buffer
        for step in steps
        if isinstance(step, Step) and step.call.in_place
        for x in step.results
    }
    left: Steps = []
    for step in steps:
        if isinstance(step, Step) and isinstance(step.call.op, Cast):
            source, copy = step.operands[0], step.results[0].buffer
            if (
                source.buffer.kind is Kind.CONSTANT
                and source == source.buffer.whole()
                and source.spec is copy.spec
                and copy not in changed
                and copy not in kept
            ):
                copy.kind, copy.array = Kind.CONSTANT, source.buffer.array
                continue
        left.append(step)
    return left


def can_fail(call: Call) -> bool:
    """Whether a kernel may raise an error for some values."""
    op = call.op
    if op.fault is None and isinstance(op, Elementwise):
        return _can_raise(op, call.dtype)
    # Any other op of ours says so, but for those of LAPACK.
    return op.fault is not None or not type(op).__module__.startswith(_INFALLIBLE)


_INFALLIBLE = ("minitensor.ops.", "minitensor.fft", "minitensor.nn.", "minitensor.optim.")


@functools.lru_cache(maxsize=1024)
def _can_raise(op: Elementwise, dtype: DType) -> bool:
    return formulas.can_raise(op.formula(dtype))


def _needed(steps: Steps, kept: Collection[Buffer]) -> Steps:
    wanted, left = set(kept), []
    for step in reversed(steps):
        seen = any(x.buffer in wanted or x.buffer.kind is not Kind.MADE for x in step.writes())
        if seen or isinstance(step, Callback) or step.moment:
            wanted.update(x.buffer for x in step.reads())
            left.append(step)
    return left[::-1]


def _is_plain(step: Step | Callback | None) -> bool:
    """Whether a step is nothing but a formula, of its operands' values alone, that cannot fail."""
    if not isinstance(step, Step) or not isinstance(step.call.op, Elementwise):
        return False
    op, out = step.call.op, step.results[0].spec
    if op.positional or op.constants or step.call.in_place or not out.size or step.moment:
        return False
    return registry.select(step.call, out.device.type, native=True).family is Elementwise


def _memory(windows: Iterable[Window]) -> set[object]:
    return {x.buffer.memory for x in windows}


def _passes(step: Step, others: Iterable[Step | Callback | None]) -> bool:
    """Whether a step may change places with some others."""
    reads, writes = _memory(step.reads()), _memory(step.writes())
    for other in filter(None, others):
        if isinstance(other, Callback) and (other.moment or step.moment):
            return False
        if step.moment and (other.moment or Kind.GIVEN in _memory(other.writes())):
            return False  # an error must come before the same effects
        if not writes.isdisjoint(_memory(other.reads())) or not (reads | writes).isdisjoint(
            _memory(other.writes())
        ):
            return False
    return True


def _meeting_place(steps: list[Any], first: int, second: int) -> int | None:
    """Where a step, and a later one that reads only whole results of it, can run as one."""
    made = {x.buffer: x for x in steps[first].writes()}
    if second - first > REACH or any(made.get(x.buffer, x) != x for x in steps[second].operands):
        return None
    mine, theirs = steps[first].results[0].spec, steps[second].results[0].spec
    if (mine.shape, mine.device) != (theirs.shape, theirs.device):
        return None
    between = steps[first + 1 : second]
    return (
        second
        if _passes(steps[first], between)
        else first
        if _passes(steps[second], between)
        else None
    )


def _fused(steps: Steps, kept: Collection[Buffer]) -> Steps:
    # A group stands in the list as a step that has all of its members' operands and results.
    placed: list[Any] = list(steps)
    groups: dict[int, list[Step]] = {}
    makers: dict[Buffer, int] = {}
    for index, step in enumerate(steps):
        if not (isinstance(step, Step) and _is_plain(step)):
            continue
        groups[index] = [step]
        for first in sorted(
            {makers[x.buffer] for x in step.operands if x.buffer in makers}, reverse=True
        ):
            members = groups[first] + groups[index]
            results = tuple(x for member in members for x in member.results)
            operands = tuple(
                dict.fromkeys(x for member in members for x in member.operands if x not in results)
            )
            place = _meeting_place(placed, first, index) if first < index else None
            if (
                place is not None
                and len(members) <= MAX_OPS
                and len(operands) + len(results) // 2 <= MAX_ARRAYS - 8
            ):
                placed[first] = placed[index] = None
                del groups[first], groups[index]
                index, placed[place], groups[place] = (
                    place,
                    Step(step.call, operands, results),
                    members,
                )
        makers.update(dict.fromkeys([x.buffer for x in placed[index].results], index))
    read = {x.buffer for step in filter(None, placed) for x in step.reads()} | set(kept)
    for index, members in groups.items():
        placed[index] = _as_one(members, placed[index], read)
    return [step for step in placed if step is not None]


def _as_one(members: list[Step], group: Step, read: Collection[Buffer]) -> Step:
    if len(members) == 1:
        return members[0]
    numbers = {x: i for i, x in enumerate(group.operands + group.results)}
    results = tuple(x for x in group.results if x.buffer in read)
    described = [
        Member(
            x.call.op.name,
            cast("Elementwise", x.call.op).formula(x.call.dtype),
            tuple(numbers[y] for y in x.operands),
            tuple(y.spec.dtype for y in x.results),
        )
        for x in members
    ]
    op = Fused(len(group.operands), tuple(described), tuple(numbers[x] for x in results))
    specs = tuple(x.spec for x in group.operands), tuple(x.spec for x in results)
    return Step(Call(op, results[0].spec.dtype, *specs), group.operands, results)


def _repeats_along(x: Window, shape: tuple[int, ...]) -> bool:
    """Whether an operand, broadcast to a shape, is just its own elements over and over."""
    trailing = tuple(
        x.spec.shape[next((i for i, n in enumerate(x.spec.shape) if n != 1), x.spec.ndim) :]
    )
    return x.spec.contiguous and trailing == shape[len(shape) - len(trailing) :]


def _uses(steps: Steps, kept: Collection[Buffer]) -> collections.Counter[Buffer]:
    return collections.Counter([*kept, *(x.buffer for step in steps for x in set(step.reads()))])


def _with_epilogues(steps: Steps, kept: Collection[Buffer]) -> Steps:
    placed: list[Any] = list(steps)
    makers: dict[Buffer, int] = {}
    uses = _uses(steps, kept)
    for index, step in enumerate(steps):
        if (
            not isinstance(step, Step)
            or step.call.in_place
            or step.results[0].spec.device is not CPU
        ):
            continue
        if not _is_plain(step):
            job = pool.job_of(Plan.native(step.call).run)
            if job is not None and job.phases[-1].finishes:
                makers[step.results[0].buffer] = index
            continue
        if not all(_repeats_along(x, step.results[0].spec.shape) for x in step.operands):
            continue
        for first in sorted(
            {makers[x.buffer] for x in step.operands if x.buffer in makers}, reverse=True
        ):
            maker = placed[first]
            place = _meeting_place(placed, first, index)
            if place is not None and set(step.operands).isdisjoint(maker.results[1:]):
                placed[first] = placed[index] = None
                placed[place] = _joined(
                    maker, step, uses[makers_result := maker.results[0].buffer] == 1
                )
                del makers[makers_result]
                break
    return [step for step in placed if step is not None]


def _joined(maker: Step, step: Step, is_last_use: bool) -> Step:
    """If nothing else reads the maker's result, the epilogue's first result takes its memory."""
    old, new = maker.results[0], step.results[0]
    if is_last_use and old.spec.dtype is new.spec.dtype:
        maker = maker._replace(results=(new, *maker.results[1:]))
        step = step._replace(operands=tuple(new if x == old else x for x in step.operands))
    return maker._replace(epilogue=step)


def _without_detours(steps: Steps, kept: Collection[Buffer]) -> Steps:
    """A formula whose result is only copied, as into a concatenation, writes it there itself."""
    placed: list[Any] = list(steps)
    makers: dict[Buffer, int] = {}
    uses = _uses(steps, kept)
    for index, step in enumerate(steps):
        if not isinstance(step, Step) or step.results[0].spec.device is not CPU:
            continue
        if _is_plain(step) and len(step.results) == 1:
            makers[step.results[0].buffer] = index
        elif type(step.call.op) is Assign and step.call.in_place:
            target, source = step.operands
            first = makers.get(source.buffer)
            if first is None or uses[source.buffer] > 1 or index - first > REACH:
                continue
            maker = _redirected(placed[first], source, target)
            if maker is not None and _passes(placed[first], placed[first + 1 : index]):
                placed[first], placed[index] = None, maker
    return [step for step in placed if step is not None]


def _redirected(maker: Step, source: Window, target: Window) -> Step | None:
    """A step that leaves its result where a copy of all of it would, if there is such a step."""
    is_alike = (source.spec.shape, source.spec.dtype) == (target.spec.shape, target.spec.dtype)
    if not (is_alike and source.fills_its_buffer()) or target.buffer.memory in _memory(
        maker.reads()
    ):
        return None
    spec = _reshaped(target.spec, maker.results[0].spec.shape)
    if spec is None:
        return None
    step = Step(maker.call._replace(results=(spec,)), maker.operands, (target._replace(spec=spec),))
    return step if _is_plain(step) else None


def _reshaped(spec: Spec, shape: tuple[int, ...]) -> Spec | None:
    """The same places in another shape, if strides can describe that."""
    one = np.empty(1, f"V{spec.dtype.itemsize}")
    places = np.lib.stride_tricks.as_strided(one, spec.shape, spec.strides)  # which are never read
    try:
        return strided(shape, places.reshape(shape, copy=False).strides, spec.dtype)
    except ValueError:
        return None
