"""Padding. An item is a band of a plane's rows: its middle is copied, and the rest looked up."""

from __future__ import annotations

import math
from typing import Annotated, cast, get_args

from minitensor.backends.cpu.copying import copy
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.padding import Pad, PadMode

CONSTANT, REFLECT, REPLICATE, CIRCULAR = range(4)  # in the order of PadMode


def pad_band(
    item: int, x: Annotated[Dense, "planes", "height", "width"], value: Annotated[Dense, 1],
    out: Annotated[Dense, "planes", "new_height", "new_width"], top: int, left: int, mode: int,
    band: int, height: int, width: int, new_height: int, new_width: int,
) -> None:  # fmt: skip
    plane, number = unravel(item, (len(out), parts(new_height, band)))
    for i in range(number * band, min((number + 1) * band, new_height)):
        target = out[plane, i]
        if mode == CONSTANT and not top <= i < top + height:
            target[:] = value[0]
            continue
        source = x[plane, _source(i - top, height, mode)]
        copy(target[None, left : left + width], source[None])
        if mode == CONSTANT:
            target[:left], target[left + width :] = value[0], value[0]
        for added in range(0 if mode == CONSTANT else new_width - width):
            j = added if added < left else added + width
            target[j] = source[_source(j - left, width, mode)]


def _source(place: int, length: int, mode: int) -> int:
    """`Pad.sources`, for one place."""
    if mode == REFLECT:
        return length - 1 - abs(length - 1 - abs(place))
    if mode == CIRCULAR:
        return place + length if place < 0 else place - length if place >= length else place
    return min(max(place, 0), length - 1)


@numba_kernel(Pad)
def pad(call: Call) -> Run:
    op, (x, value, out) = cast("Pad", call.op), [x.as_bits() for x in regions(call)]
    x, out = (y.view((math.prod(y.shape[:-2]), *(1, *y.shape)[-2:])) for y in (x, out))
    band, mode = parts(GRAIN, out.shape[2]), get_args(PadMode).index(op.mode)
    given = x, value.view([1]), out, op.rows[0], op.columns[0], mode, band
    return job(call, Launch(pad_band, out.shape[0] * parts(out.shape[1], band), out.size, *given))
