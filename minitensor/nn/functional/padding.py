"""Padding the last axes of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_ints, with_length
from minitensor.core.tensor import Tensor
from minitensor.ops.padding import Pad
from minitensor.ops.padding import PadMode as PadMode
from minitensor.ops.slices import narrow
from minitensor.ops.writing import as_value


def pad(
    input: Tensor, pad: Sequence[int], mode: PadMode = "constant", value: float | None = None
) -> Tensor:
    """A copy with elements added before and after each of the last axes, the last axis first.

    So `pad` is (left, right, top, bottom) for an image. A negative amount cuts elements off.

    >>> nn.functional.pad(mt.tensor([1, 2, 3]), (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    x, amounts = as_tensor("pad", input), as_ints("pad", pad)
    if mode not in ("constant", "reflect", "replicate", "circular"):
        raise ValueError(
            f"pad: mode must be 'constant', 'reflect', 'replicate' or 'circular', not {mode!r}"
        )
    if value and mode != "constant":
        raise ValueError(f"pad: a value is for mode 'constant', not {mode!r}")
    if len(amounts) % 2 or len(amounts) > 2 * x.ndim:
        raise ShapeError(
            f"pad: {amounts} must be pairs (before, after), for at most the axes of {x.shape}"
        )
    pairs = zip(reversed(range(x.ndim)), amounts[::2], amounts[1::2], strict=False)
    sides = [(axis, before, after) for axis, before, after in pairs if before or after]
    for axis, before, after in sides:
        _check_room(x, axis, before, after, mode)
    is_plain = x.device is CPU and not x._spec.batch and x.size and min(amounts, default=0) >= 0
    if is_plain and sides and not any(amounts[4:]) and not isinstance(value, Tensor):
        left, right, top, bottom = (*amounts, 0, 0)[:4]
        op = Pad((top, bottom), (left, right), mode)
        return apply(op, x, _number("pad", x, value or 0))
    if mode == "constant" or not sides:
        return _on_constant(x, sides, value or 0)
    for axis, before, after in sides:
        x = _from_itself(x, axis, before, after, mode)
    return x


def _check_room(x: Tensor, axis: int, before: int, after: int, mode: PadMode) -> None:
    length = x.shape[axis]
    left = length + min(before, 0) + min(after, 0)
    if left < 0:
        raise ShapeError(f"pad: cannot cut {length - left} elements from axis {axis} of {x.shape}")
    most = {"reflect": max(length - 1, 0), "circular": left, "replicate": None if length else 0}
    if (limit := most.get(mode)) is not None and max(before, after) > limit:
        raise ShapeError(
            f"pad: mode {mode!r} can add at most {limit} elements to each end of axis {axis} of "
            f"{x.shape}, not {max(before, after)}"
        )


def _cut(x: Tensor, axis: int, before: int, after: int) -> Tensor:
    if before >= 0 and after >= 0:
        return x
    return narrow(x, axis, max(-before, 0), x.shape[axis] + min(after, 0))


def filler(name: str, x: Tensor, value: float, shape: Sequence[int] = ()) -> Tensor:
    """A new tensor like `x`, full of a number to pad it with. A whole one suits any dtype."""
    return mt.empty(shape, dtype=x.dtype, device=x.device).fill_(_number(name, x, value))


def _number(name: str, x: Tensor, value: float) -> Tensor:
    if x.dtype not in dtypes.FLOATING and float(value).is_integer():
        value = bool(value) if x.dtype is dtypes.bool_ else int(value)
    return as_value(name, value, x, ())


def _on_constant(x: Tensor, sides: list[tuple[int, int, int]], value: float) -> Tensor:
    shape, inside = list(x.shape), [slice(None)] * x.ndim
    for axis, before, after in sides:
        x = _cut(x, axis, before, after)
        shape[axis] += before + after
        inside[axis] = slice(max(before, 0), max(before, 0) + x.shape[axis])
    result = filler("pad", x, value, shape)
    result[tuple(inside)] = x
    return result


def _from_itself(x: Tensor, axis: int, before: int, after: int, mode: PadMode) -> Tensor:
    middle, before, after = _cut(x, axis, before, after), max(before, 0), max(after, 0)
    if mode == "circular":
        head = narrow(middle, axis, middle.shape[axis] - before, None)
        tail = narrow(middle, axis, 0, after)
    elif mode == "reflect":
        head = mt.flip(narrow(x, axis, 1, before + 1), axis)
        tail = mt.flip(narrow(x, axis, -1 - after, -1), axis)
    else:
        head = mt.broadcast_to(narrow(x, axis, 0, 1), with_length(x.shape, axis, before))
        tail = mt.broadcast_to(narrow(x, axis, -1, None), with_length(x.shape, axis, after))
    return mt.concat([head, middle, tail], axis)
