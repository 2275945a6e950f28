"""New tensors put together from copies of others."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.modes import active
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.plan import planned
from minitensor.core.registry import Call
from minitensor.core.shapes import Axes, AxisError, ShapeLike, as_axis, as_int, as_ints, with_length
from minitensor.core.spec import Array, Spec, dense, strided
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.slices import narrow, unstack
from minitensor.ops.views import tensor_list


class Concat(Op):
    axis: int

    keeps = Keep.NOTHING
    computes = may_warn = False

    def infer(self, dtype: DType, *parts: Spec) -> Spec:
        first = parts[0].shape
        for x in parts:
            if x.ndim != len(first) or with_length(x.shape, self.axis, first[self.axis]) != first:
                raise ShapeError(
                    f"shapes {first} and {x.shape} may differ only along axis {self.axis}"
                )
        return dense(with_length(first, self.axis, sum(x.shape[self.axis] for x in parts)), dtype)

    def with_axis(self, call: Call) -> Call:
        """The call as a kernel that works from addresses takes it: each part has the axis."""
        return call

    def numpy_into(self, *arrays: Array) -> None:
        np.concatenate(arrays[:-1], self.axis, out=arrays[-1])

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        is_in_order = all(x.contiguous for x in operands)  # NumPy follows the parts' layout
        return (lambda *parts: np.concatenate(parts, self.axis)) if is_in_order else None

    def vjp(self, grad: Tensor, out: Tensor, *parts: Tensor) -> Gradients:
        ends = itertools.accumulate([x.shape[self.axis] for x in parts], initial=0)
        return [narrow(grad, self.axis, start, stop) for start, stop in itertools.pairwise(ends)]


class Stack(Concat):
    """The same for parts that lack the axis, and have one shape."""

    def infer(self, dtype: DType, *parts: Spec) -> Spec:
        shape = parts[0].shape
        return dense((*shape[: self.axis], len(parts), *shape[self.axis :]), dtype)

    def with_axis(self, call: Call) -> Call:
        def widened(x: Spec) -> Spec:
            strides = (*x.strides[: self.axis], 0, *x.strides[self.axis :])
            return strided(with_length(call.results[0].shape, self.axis, 1), strides, x.dtype).on(
                x.device
            )

        return call._replace(operands=tuple(map(widened, call.operands)))

    def numpy_into(self, *arrays: Array) -> None:
        out: Any = arrays[-1]
        before = (slice(None),) * self.axis
        for i, part in enumerate(arrays[:-1]):
            out[(*before, i)] = part

    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        return None if self.axis else lambda *parts: np.array(parts)

    def vjp(self, grad: Tensor, out: Tensor, *parts: Tensor) -> Gradients:
        return unstack(grad, self.axis)


def _parts(name: str, arrays: Sequence[Tensor]) -> Sequence[Tensor]:
    if type(arrays) in (list, tuple) and arrays and not active:
        for x in arrays:
            if not isinstance(x, Tensor):
                break
        else:
            return arrays
    parts = tensor_list(name, arrays)
    if not parts:
        raise ShapeError(f"{name}: at least one tensor is needed")
    return parts


@planned
def _along(kind: type[Concat], axis: int, ndim: int) -> Concat:
    return kind(as_axis(kind.name, axis, ndim))


def concat(arrays: Sequence[Tensor], /, axis: int | None = 0) -> Tensor:
    """Tensors joined along an axis that they have; with `axis=None`, flattened and joined.

    >>> mt.concat([mt.zeros(1, 2), mt.ones(3, 2)]).shape
    (4, 2)
    """
    parts = _parts("concat", arrays)
    if axis is None:
        parts, axis = [x.reshape(-1) for x in parts], 0
    elif not parts[0]._spec.ndim:
        raise AxisError(f"concat: a 0-d tensor has no axis {axis} to join along; use mt.stack")
    return apply(_along(Concat, as_int("concat", axis), parts[0]._spec.ndim), *parts)


def stack(arrays: Sequence[Tensor], /, axis: int = 0) -> Tensor:
    """Tensors of one shape joined along a new axis."""
    parts = _parts("stack", arrays)
    shape = parts[0]._spec.shape
    for x in parts:
        if x._spec.shape != shape:
            raise ShapeError(f"stack: shapes {shape} and {x.shape} differ; concat may be meant")
    return apply(_along(Stack, as_int("stack", axis), len(shape) + 1), *parts)


def roll(x: Tensor, /, shift: ShapeLike, axis: Axes = None) -> Tensor:
    """`x` with its elements moved along axes. What falls off one end comes in at the other."""
    x, shifts = as_tensor("roll", x), as_ints("roll", shift)
    if axis is None:
        return roll(x.reshape(-1), shifts, 0).reshape(x.shape)
    axes = [as_axis("roll", a, x.ndim) for a in as_ints("roll", axis)]
    shifts *= len(axes) if len(shifts) == 1 else 1
    if len(shifts) != len(axes):
        raise ShapeError(f"roll: shift {shift} and axis {axis} differ in length")
    for a, by in zip(axes, shifts, strict=True):
        cut = -by % max(x.shape[a], 1)
        x = concat([narrow(x, a, cut, None), narrow(x, a, 0, cut)], a)
    return x if axes else x.clone()


def _repeated(x: Tensor, axis: int, times: int, *, each: bool) -> Tensor:
    """Each element along an axis, or the whole run of them, repeated."""
    place = axis + 1 if each else axis
    spread = mt.expand_dims(x, place)
    spread = mt.broadcast_to(spread, with_length(spread.shape, place, times))
    return spread.clone().reshape(with_length(x.shape, axis, x.shape[axis] * times))


def tile(x: Tensor, repetitions: ShapeLike, /) -> Tensor:
    """Copies of `x` laid side by side, so many along each axis, counted from the last."""
    x, counts = as_tensor("tile", x), as_ints("tile", repetitions)
    if min(counts, default=0) < 0:
        raise ShapeError(f"tile: repetitions {counts} must not be negative")
    result = padded = x.reshape((1,) * (len(counts) - x.ndim) + x.shape)
    for axis, times in sorted(enumerate(counts, padded.ndim - len(counts)), key=lambda a: a[1]):
        result = result if times == 1 else _repeated(result, axis, times, each=False)
    return result.clone() if result is padded else result


def repeat(x: Tensor, repeats: int | Tensor, /, axis: int | None = None) -> Tensor:
    """Each element repeated along an axis, or in the flattened tensor; `repeats` may vary."""
    x = as_tensor("repeat", x)
    if axis is None:
        x, axis = x.reshape(-1), 0
    axis = as_axis("repeat", axis, x.ndim)
    if type(repeats) is int and repeats >= 0:
        return _repeated(x, axis, repeats, each=True)
    counts = as_tensor("repeat", repeats)
    if counts.dtype not in dtypes.INTEGER:
        raise DTypeError(f"repeat: repeats must be integers, not {counts.dtype}")
    if counts.shape not in ((), (1,), (x.shape[axis],)):
        raise ShapeError(
            f"repeat: repeats of shape {counts.shape} do not fit axis {axis} of {x.shape}"
        )
    require(counts >= 0, counts, "repeat: repeats must not be negative", ShapeError)
    if counts.size == 1:
        return _repeated(x, axis, int(counts), each=True)
    total = int(mt.sum(counts, dtype=dtypes.float64))  # in which it cannot wrap
    dense((total,), x.dtype)  # refuses one that is too large
    # An element's source moves on by one wherever a run ends.
    ends = mt.cumulative_sum(counts, dtype=dtypes.int64, include_initial=True)
    steps = mt.zeros(total + 1, dtype=dtypes.int64, device=ends.device)
    steps = mt.index_add(steps, 0, ends[1:], mt.ones_like(ends[1:]))
    return mt.take(x, mt.cumulative_sum(steps[:-1]), axis)
