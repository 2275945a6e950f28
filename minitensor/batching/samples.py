"""Between a tensor of samples and the whole batch, which lie in the same memory."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import modes
from minitensor.core.batches import Level, batched, levels_of, restrided
from minitensor.core.device_array import address_of, window_of
from minitensor.core.errors import BatchError
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor, wrap


def varies(x: object, level: Level) -> bool:
    """Whether something is a tensor that has a sample for each index of a level."""
    return isinstance(x, Tensor) and any(own is level for own, _ in x._spec.batch)


def whole(x: Tensor, level: Level) -> Tensor:
    """The samples along a first axis, with no history and no write counter."""
    strides = dict(x._spec.batch)
    step = strides.pop(level, 0)
    data, spec = _window(x, (level.size, *x.shape), (step, *x._spec.strides))
    return wrap(data, batched(spec, tuple(strides.items())))


def samples(x: Tensor, level: Level) -> Tensor:
    """The opposite of `whole`."""
    if level.size:
        data, spec = window_of(x._data, lambda array: array[0, ...], x.dtype)
    else:  # there is no first sample, and nothing will read it
        data, spec = _window(x, x.shape[1:], x._spec.strides[1:])
    return wrap(data, batched(spec, (*x._spec.batch, (level, x._spec.strides[0]))))


def separate(name: str, x: Tensor, level: Level) -> None:
    """Give each sample its own copy of a tensor that they have shared, so that it can be written.

    All the views of its memory move with it.
    """
    if not level.owns(x):
        raise BatchError(
            f"vmap: {name} would write each sample's values to one {x._spec} tensor from outside "
            "the function; map that tensor too, or write to a clone(). A batch norm in training "
            "does so to its running statistics: use eval(), or track_running_stats=False"
        )
    aliases = [x]
    if x._version is not None:
        aliases = [other for other in level.tensors.values() if other._version is x._version]
    size, spans = x.dtype.itemsize, [_span(other) for other in aliases if other.size]
    start = min([address for address, _ in spans], default=address_of(x._data))
    count = (max([end for _, end in spans], default=start) - start) // size
    flat = wrap(*_window(x, (count,), (size,), start - address_of(x._data)))
    with modes.inside():
        copies = mt.broadcast_to(flat, (level.size, count)).clone()
    for other in aliases:
        offset = address_of(other._data) - start if other.size else 0
        data, spec = _window(copies, other.shape, other._spec.strides, offset)
        data.flags.writeable = other._data.flags.writeable
        other._data = data
        other._spec = batched(spec, (*other._spec.batch, (level, count * size)))


def _window(x: Tensor, shape: Shape, strides: Shape, offset: int = 0) -> tuple[Any, Any]:
    """An array of any layout, some bytes from the start of a tensor's; and its plain spec."""

    def view(array: Any) -> Any:
        if offset:
            array = restrided(array, (2,), (offset,))[1:]
        return restrided(array, shape, strides)

    return window_of(x._data, view, x.dtype)


def _span(x: Tensor) -> tuple[int, int]:
    """The first address that any sample covers, and the one after the last."""
    for level in levels_of(x):
        x = whole(x, level)
    reaches = [max(n - 1, 0) * step for n, step in zip(x.shape, x._spec.strides, strict=True)]
    address = address_of(x._data)
    below, above = sum(min(n, 0) for n in reaches), sum(max(n, 0) for n in reaches)
    return address + below, address + above + x.dtype.itemsize
