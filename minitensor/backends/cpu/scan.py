"""Running sums and products, from the `start` and `step` of the matching reduction."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Annotated, cast

from minitensor.backends.codecs import codec
from minitensor.core.dtypes import DType
from minitensor.core.op import Reduction
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, Scratch, regions
from minitensor.ops.scans import Scan

WIDTH: int = 512  # columns that advance together

Lines = Annotated[Dense, "outer", "length", "inner"]


@functools.cache
def _kernel(reduction: type[Reduction], dtype: DType) -> Callable[..., None]:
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

    return scan_columns


@numba_kernel(Scan)
def scan(call: Call) -> Run:
    op, (x,) = cast("Scan", call.op), call.operands
    shape = math.prod(x.shape[: op.axis]), x.shape[op.axis], math.prod(x.shape[op.axis + 1 :])
    kernel, items = _kernel(op.reduction, x.dtype), shape[0] * parts(shape[2], WIDTH)
    arrays, state = [array.view(shape) for array in regions(call)], op.reduction.start(x.dtype)
    return job(call, Launch(kernel, items if x.size else 0, x.size, *arrays, state))
