"""Blends of samples along an axis. The inner loop is along whichever axis is contiguous."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.blending import Blend, Spread
from minitensor.scalar_math import muladd
from minitensor.scalar_math.primitives import float_like

BLOCK: int = 2048  # results that stay in the cache while their taps are added

Samples = Annotated[Dense, "batch", "outer", "old", "inner"]
Blends = Annotated[Dense, "batch", "outer", "new", "inner"]
OldRows = Annotated[Dense, "batch", "outer", "old"]
NewRows = Annotated[Dense, "batch", "outer", "new"]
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
        for j in range(len(at)):
            line, share = source[at[j]], shares[j]
            for i in range(inner):
                target[j, i] = muladd(share, line[i], target[j, i])


def blend_rows(
    item: int, x: OldRows, index: Table, weights: Table, out: NewRows, grid: tuple[int, int, int],
    block: int, taps: int, new: int,
) -> None:  # fmt: skip
    """Along the last axis. Four rows share each index and weight; the last may be repeated."""
    b, o, part = unravel(item, grid)
    (p, q, r, s), (to_p, to_q, to_r, to_s) = _four(x[b], o), _four(out[b], o)
    for j in range(part * block, min((part + 1) * block, new)):
        sum_p = sum_q = sum_r = sum_s = float_like(p[0], 0)
        for t in range(taps):
            at, share = index[b, t, j], weights[b, t, j]
            sum_p, sum_q = muladd(share, p[at], sum_p), muladd(share, q[at], sum_q)
            sum_r, sum_s = muladd(share, r[at], sum_r), muladd(share, s[at], sum_s)
        to_p[j], to_q[j], to_r[j], to_s[j] = sum_p, sum_q, sum_r, sum_s


def _four(rows: Array, number: int) -> tuple[Array, Array, Array, Array]:
    i, last = 4 * number, len(rows) - 1
    return rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]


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
    kernel: Callable[..., None] = blend_block
    if inner == 1:
        kernel, outer = blend_rows, parts(outer, 4)
        x, out = x.view(x.shape[:3]), out.view(out.shape[:3])
    grid, work = (batch, outer, parts(new, block)), 2 * out.size * index.shape[1]
    return job(call, Launch(kernel, math.prod(grid), work, x, index, weights, out, grid, block))


@numba_kernel(Spread)
def spread(call: Call) -> Run:
    x, index, weights, out = regions(call)
    items, work = math.prod(x.shape[:2]), 2 * x.size * index.shape[1] + out.size
    return job(call, Launch(spread_plane, items, work, x, index, weights, out))
