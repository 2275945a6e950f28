"""Running sums and products, from a reduction's `start` and `step`; and their gradients' sums."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, cast

import numpy as np

from minitensor.backends.codecs import codec
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.shapes import Shape
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Scratch, regions
from minitensor.ops.scans import CarryBack, Scan

WIDTH: int = 512  # columns that advance together
MANY: int = 16  # rows, from which four advance together

Lines = Annotated[Dense, "outer", "length", "inner"]
Rows = Annotated[Dense, "outer", "length"]


@functools.cache
def _kernels(reduction: type[Reduction], dtype: DType) -> dict[str, Callable[..., None]]:
    start, step, (load, store) = reduction.start(dtype), reduction.step, codec(dtype)

    def scan_columns(
        item: int, x: Lines, out: Lines, states: Annotated[Scratch, WIDTH], outer: int, inner: int
    ) -> None:
        plane, across = unravel(item, (outer, parts(inner, WIDTH)))
        columns = slice(across * WIDTH, (across + 1) * WIDTH)
        source, target = x[plane, :, columns], out[plane, :, columns]
        if inner == 1:  # the state stays in a register
            state = start
            for i in range(len(source)):
                state = step(state, load(source[i, 0]), i)
                target[i, 0] = store(state)
            return
        for j in range(source.shape[1]):
            states[j] = start
        for i in range(len(source)):
            for j in range(source.shape[1]):
                states[j] = step(states[j], load(source[i, j]), i)
                target[i, j] = store(states[j])

    def scan_rows(item: int, x: Rows, out: Rows, outer: int, length: int) -> None:
        """Each step waits for the one before, so four rows take turns. The last may be repeated."""
        p, q = 4 * item, min(4 * item + 1, outer - 1)
        r, s = min(p + 2, outer - 1), min(p + 3, outer - 1)
        a, b, c, d = start, start, start, start
        for i in range(length):
            a, b = step(a, load(x[p, i]), i), step(b, load(x[q, i]), i)
            c, d = step(c, load(x[r, i]), i), step(d, load(x[s, i]), i)
            out[p, i], out[q, i], out[r, i], out[s, i] = store(a), store(b), store(c), store(d)

    return {"columns": scan_columns, "rows": scan_rows}


def _around(shape: Shape, axis: int) -> tuple[int, int, int]:
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


@numba_kernel(Scan)
def scan(call: Call) -> Run:
    op, (x,) = cast("Scan", call.op), call.operands
    shape, kernels = _around(x.shape, op.axis), _kernels(op.reduction, x.dtype)
    if shape[0] >= MANY and shape[2] == 1 and x.size:
        rows = [array.view(shape[:2]) for array in regions(call)]
        return job(call, Launch(kernels["rows"], parts(shape[0], 4), x.size, *rows))
    kernel, items = kernels["columns"], shape[0] * parts(shape[2], WIDTH)
    arrays, state = [array.view(shape) for array in regions(call)], op.reduction.start(x.dtype)
    return job(call, Launch(kernel, items if x.size else 0, x.size, *arrays, state))


def carry_columns(
    item: int, terms: Lines, factors: Annotated[Dense, "outer", "gaps", "inner"], out: Lines,
    sums: Annotated[Scratch, np.float64, WIDTH], outer: int, gaps: int, inner: int,
) -> None:  # fmt: skip
    plane, across = unravel(item, (outer, parts(inner, WIDTH)))
    columns = slice(across * WIDTH, (across + 1) * WIDTH)
    own, ratios = terms[plane, :, columns], factors[plane, :, columns]
    target = out[plane, :, columns]
    for j in range(own.shape[1]):
        sums[j] = target[gaps, j] = own[gaps, j]
    for done in range(gaps):
        i = gaps - 1 - done
        for j in range(own.shape[1]):
            sums[j] = target[i, j] = own[i, j] + ratios[i, j] * sums[j]


@numba_kernel(CarryBack)
def carry_back(call: Call) -> Run:
    axis = cast("CarryBack", call.op).axis
    terms, factors, out = (x.view(_around(x.shape, axis)) for x in regions(call))
    items = out.shape[0] * parts(out.shape[2], WIDTH)
    return job(call, Launch(carry_columns, items, 4 * out.size, terms, factors, out))
