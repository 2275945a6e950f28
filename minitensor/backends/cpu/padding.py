"""Padding. An item is a band of a plane's rows: its middle is copied, and the rest looked up."""

from __future__ import annotations

import math
from typing import Annotated, cast

from minitensor.backends.cpu.copying import copy
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.padding import Pad


def pad_band(
    item: int, x: Annotated[Dense, "planes", "height", "width"], value: Annotated[Dense, 1],
    out: Annotated[Dense, "planes", "new_height", "new_width"],
    rows: Annotated[Dense, "new_height"], edges: Annotated[Dense, "added"], left: int, band: int,
    height: int, width: int,
) -> None:  # fmt: skip
    """`rows` and `edges` say where the rows and the added columns come from."""
    plane, number = unravel(item, (len(out), parts(len(rows), band)))
    for i in range(number * band, min((number + 1) * band, len(rows))):
        target = out[plane, i]
        if rows[i] == height:
            target[:] = value[0]
            continue
        source = x[plane, rows[i]]
        copy(target[None, left : left + width], source[None])
        for j in range(len(edges)):
            target[j if j < left else width + j] = (
                value[0] if edges[j] == width else source[edges[j]]
            )


@numba_kernel(Pad)
def pad(call: Call) -> Run:
    op, (x, value, out) = cast("Pad", call.op), [x.as_bits() for x in regions(call)]
    (height, width), (left, right) = (1, *x.shape)[-2:], op.columns
    rows, planes = op.sources(height, op.rows), math.prod(x.shape[:-2])
    columns, band = op.sources(width, op.columns), parts(GRAIN, out.shape[-1])
    launch = Launch(
        pad_band, planes * parts(len(rows), band), out.size, x.view((planes, height, width)),
        value.view([1]), out.view((planes, len(rows), len(columns))), rows,
        [*columns[:left], *columns[len(columns) - right :]], left, band,
    )  # fmt: skip
    return job(call, launch)
