"""Blends of samples along an axis. The inner loop is along whichever axis is contiguous."""

from __future__ import annotations

import math
from typing import Annotated

from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.blending import Blend, Spread
from minitensor.scalar_math import muladd

BLOCK: int = 2048  # results that stay in the cache while their taps are added

Samples = Annotated[Dense, "batch", "outer", "old", "inner"]
Blends = Annotated[Dense, "batch", "outer", "new", "inner"]
Table = Annotated[Dense, "batch", "taps", "new"]


def blend_block(
    item: int, x: Samples, index: Table, weights: Table, out: Blends, grid: tuple[int, int, int],
    block: int, taps: int, inner: int,
) -> None:  # fmt: skip
    b, o, part = unravel(item, grid)
    places = slice(part * block, (part + 1) * block)
    source, target = x[b, o], out[b, o, places]
    target[:] = 0
    for t in range(taps):
        at, shares = index[b, t, places], weights[b, t, places]
        if inner == 1:
            for j in range(len(at)):
                target[j, 0] = muladd(shares[j], source[at[j], 0], target[j, 0])
        else:
            for j in range(len(at)):
                line, share = source[at[j]], shares[j]
                for i in range(inner):
                    target[j, i] = muladd(share, line[i], target[j, i])


def spread_plane(
    item: int, x: Blends, index: Table, weights: Table, out: Samples, taps: int, inner: int
) -> None:
    b, o = unravel(item, x.shape[:2])
    source, target = x[b, o], out[b, o]
    target[:] = 0
    for t in range(taps):
        at, shares = index[b, t], weights[b, t]
        if inner == 1:
            for j in range(len(at)):
                target[at[j], 0] += shares[j] * source[j, 0]
        else:
            for j in range(len(at)):
                line, share = target[at[j]], shares[j]
                for i in range(inner):
                    line[i] = muladd(share, source[j, i], line[i])


@numba_kernel(Blend)
def blend(call: Call) -> Run:
    x, index, weights, out = regions(call)
    batch, outer, new, inner = out.shape
    block = parts(BLOCK, max(inner, 1))
    grid, work = (batch, outer, parts(new, block)), 2 * out.size * index.shape[1]
    return job(
        call, Launch(blend_block, math.prod(grid), work, x, index, weights, out, grid, block)
    )


@numba_kernel(Spread)
def spread(call: Call) -> Run:
    x, index, weights, out = regions(call)
    items, work = math.prod(x.shape[:2]), 2 * x.size * index.shape[1] + out.size
    return job(call, Launch(spread_plane, items, work, x, index, weights, out))
