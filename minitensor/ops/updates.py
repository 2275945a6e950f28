"""The ops of an optimizer's step. On a GPU, one of them can take all the parameters."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, ParamSpec, TypeAlias, TypeVar

import numpy as np

from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply_in_place, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.errors import ShapeError
from minitensor.core.op import Elementwise, Op, Transform
from minitensor.core.quiet import quiet
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor, wrap
from minitensor.ops.arithmetic import Multiply
from minitensor.scalar_math import Scalar, halves

_P = ParamSpec("_P")
_R = TypeVar("_R")

# An op, how many of its first operands it writes over, and the operands.
Write: TypeAlias = tuple[Elementwise, int, Sequence[Tensor]]

# Set during an optimizer's step, so that a GPU holds back any other write as it does an update.
stepping: ContextVar[bool] = ContextVar("stepping", default=False)
# While it is set, updates are only listed here, for `write_together`.
gathered: ContextVar[list[Write] | None] = ContextVar("gathered", default=None)


def as_a_step(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Have `stepping` be set while a function runs."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        token = stepping.set(True)
        try:
            return function(*args, **kwargs)
        finally:
            stepping.reset(token)

    return call


class Update(Elementwise):
    """`scalar(*values, rates)` returns the new values of its first `writes` operands.

    The rates arrive in the NamedTuple that the last argument is annotated with. They are an
    operand, so a change of learning rate needs no new plan or kernel.

    A GPU decides for itself to skip an update: if it has met a bad value that the host has yet to
    hear of, or if the first rate is NaN.
    """

    writes: ClassVar[int]
    accepts = dtypes.WIDE_REAL
    transforms: ClassVar[tuple[Transform, ...]] = (Transform.CAST,)
    constants = True

    def formula(self, dtype: DType) -> Any:
        *_, last = inspect.signature(self.scalar, eval_str=True).parameters.values()
        kind = last.annotation
        return with_names(self.scalar, kind) if hasattr(kind, "_fields") else self.scalar

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        super().infer(dtype, *operands[:-1])
        return (dense(operands[0].shape, dtype),) * self.writes

    def run(self, tensors: Sequence[Tensor], rates: Tensor | tuple[float, ...]) -> None:
        if isinstance(rates, tuple):
            rates = packed(rates, tensors[0]._spec.dtype)
        if (writes := gathered.get()) is None:
            apply_in_place(self, _FIRST[self.writes], *tensors, rates)
        else:
            writes.append((self, self.writes, (*tensors, rates)))


_FIRST = [tuple(range(count)) for count in range(16)]


@functools.cache
def with_names(formula: Callable[..., Scalar], kind: type[Any]) -> Callable[..., Scalar]:
    """A formula for a kernel, which passes the rates as a plain tuple."""

    def named(*values: Scalar) -> Scalar:
        return formula(*values[:-1], kind(*values[-1]))

    return named


@functools.lru_cache(maxsize=16)  # the parameters of a group mostly have the same
def packed(rates: tuple[float, ...], dtype: DType) -> Tensor:
    """An update's rates as its last operand."""
    plain = tuple(rates)  # NumPy would first ask a NamedTuple for each array protocol
    return wrap(quiet().run(np.array, plain, dtype._numpy), dense((len(rates),), dtype))


class Mastered(Update):
    """An update of a float32 master copy, in one pass with its half-precision parameter.

    The operands are the parameter, and then the update's own. Where the parameter is not the
    master's rounding, something else has written to it, and the update starts from that.
    """

    update: Update
    half: DType

    transforms = (Transform.NONE,)

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.update.name

    def fixed_dtype(self) -> DType:
        return dtypes.float32

    def formula(self, dtype: DType) -> Any:
        return _mastered(self.update.formula(dtypes.float32), self.update.writes, self.half)

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        results = self.update.infer(dtype, *operands[1:])
        return dense(results[0].shape, self.half), *results


@functools.cache
def _mastered(formula: Callable[..., Scalar], writes: int, half: DType) -> Callable[..., Scalar]:
    narrow = halves.to_float16 if half is dtypes.float16 else halves.to_bfloat16
    widen = halves.from_float16 if half is dtypes.float16 else halves.from_bfloat16

    def alone(*values: Scalar) -> Scalar:
        return (formula(*values),)

    update = alone if writes == 1 else formula

    def mastered(*values: Scalar) -> Scalar:
        p, master = values[:2]
        new = update(master if widen(narrow(master)) == p else p, *values[2:])
        return (np.float32(new[0]), *new)

    return mastered


class CountStep(Update):
    """Adds a flag to a count, unless a GPU holds this back, as it then does the step's updates."""

    writes = 1
    accepts = frozenset([dtypes.int64])
    transforms = (Transform.NONE,)
    constants = False

    @staticmethod
    def scalar(count: Scalar, flag: Scalar) -> Scalar:
        return count + np.int64(flag)

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        return operands[:1]


class NormedUpdate(Op):
    """Of contiguous (p, m, v, g, constants), in place over the first three, and with no temporary.

    `advance(m, v, g, constants)` gives the new m and v. `direction(p, m, v, constants)` gives r.
    `move(p, r, p_norm, r_norm, constants)` gives the new p.
    """

    advance: ClassVar[Any]
    direction: ClassVar[Any]
    move: ClassVar[Any]

    accepts = frozenset([dtypes.float32])  # whose squares float64 holds

    def infer(self, dtype: DType, p: Spec, m: Spec, v: Spec, *rest: Spec) -> tuple[Spec, ...]:
        if not p.shape == m.shape == v.shape == rest[0].shape:
            raise ShapeError(
                f"the state, {m.shape} and {v.shape}, does not fit a parameter of {p.shape}"
            )
        return p, m, v


class Each(Op):
    """One op in place on several sets of contiguous operands, which follow one another."""

    op: Elementwise
    writes: int
    whole: tuple[bool, ...]  # for each operand of a set, whether it has a value for each element

    transforms = (Transform.NONE,)

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"each({self.op.name})"

    def targets(self, operands: int) -> tuple[int, ...]:
        firsts = range(0, operands, len(self.whole))
        return tuple([first + k for first in firsts for k in range(self.writes)])

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        return tuple(operands[k] for k in self.targets(len(operands)))


def write_together(writes: Sequence[Write]) -> None:
    """Run some ops in place. On a GPU, those that are alike are one launch."""
    alike: dict[Any, list[Write]] = {}
    are_apart = _are_apart(writes)
    for write in writes:
        op, count, operands = write
        kind = _kind(op, count, *[x._spec for x in operands]) if are_apart else None
        alike.setdefault(kind, []).append(write)
    for kind, members in alike.items():
        if kind is None or len(members) == 1:
            for op, count, operands in members:
                apply_in_place(op, _FIRST[count], *operands)
            continue
        (each, device, _), flat = kind, [*itertools.chain(*[x for _, _, x in members])]
        if each.op.constants:  # the groups' rates, each of which goes to the device once
            width = len(each.whole)
            there = {x: x.to(device) for x in dict.fromkeys(flat[width - 1 :: width])}
            flat[width - 1 :: width] = [there[x] for x in flat[width - 1 :: width]]
        apply_in_place(each, each.targets(len(flat)), *flat, name=each.op.name)


def _are_apart(writes: Sequence[Write]) -> bool:
    """Whether none writes to memory that another uses, so that their order does not matter."""
    written = [x._version or x for _, count, operands in writes for x in operands[:count]]
    read = [x._version or x for _, count, operands in writes for x in operands[count:]]
    return len(ids := set(map(id, written))) == len(written) and ids.isdisjoint(map(id, read))


@functools.lru_cache(maxsize=4096)
def _kind(op: Elementwise, writes: int, *operands: Spec) -> tuple[Each, Any, Any] | None:
    """What the sets of one launch have in common; or None, if this one needs its own."""
    first, values = operands[0], operands[: len(operands) - op.constants]
    types = tuple([x.dtype for x in operands])
    is_plain = all(x.contiguous and not x.batch for x in operands)
    is_plain &= len(set(types)) == 1 or op.transforms == (Transform.NONE,)  # as Each casts nothing
    whole = [x.shape == first.shape for x in values]
    fit = all(x.device is first.device and (x.shape == first.shape or not x.ndim) for x in values)
    if first.device is CPU or not (is_plain and fit and all(whole[:writes]) and first.size):
        return None
    return Each(op, writes, (*whole, *[False] * op.constants)), first.device, types


def scale_all(tensors: Sequence[Tensor], factor: Tensor) -> None:
    """Multiply some tensors in place by a 0-d one, with no history."""
    writes: list[Write] = []
    for x in tensors:
        if x.device is factor.device is not CPU and x.dtype is factor.dtype:
            writes.append((Multiply(), 1, (x, factor)))
        else:
            x *= factor.to(x.device)
    write_together(writes)


class SumsOfSquares(Op):
    """That of each operand, in float64, which no square of a float32 overflows. For a GPU."""

    accepts = frozenset([dtypes.float32])
    transforms = (Transform.CONTIGUOUS,)
    differentiable = False

    def infer(self, dtype: DType, *operands: Spec) -> Spec:
        return dense((len(operands),), dtypes.float64)


def sums_of_squares(tensors: Sequence[Tensor]) -> Tensor | None:
    """A vector of them, from two launches; or None, unless all are float32 and on one GPU."""
    kinds = {(x._spec.device, x._spec.dtype, x._spec.batch) for x in tensors}
    if (
        not tensors
        or tensors[0].device is CPU
        or kinds != {(tensors[0].device, dtypes.float32, ())}
    ):
        return None
    return apply_many(SumsOfSquares(), *tensors)[0]
