"""Embedding: a thread for each feature of each id. A bad id is reported, and never followed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cuda.copying import assigner
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.plan import plan_for
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.core.spec import Spec, dense
from minitensor.machinery.cuda import program as parts
from minitensor.machinery.cuda import runtime
from minitensor.machinery.cuda.program import OWN, Program, divided
from minitensor.machinery.instructions import Pointer, pointer, words
from minitensor.ops.casting import Cast
from minitensor.ops.embedding import Embedding, EmbeddingGrad, Rows

FEW: int = 1024  # as many terms as may be added one by one in float32

SIZE, TABLE, IDS, VALUES, ROWS, FEATURES, ROW_STEP, FEATURE_STEP, FROZEN, END = range(OWN, OWN + 10)


@functools.cache
def _program(dtype: DType, summed_in: DType | None, index: Any) -> Program:
    """Reads the table into the values; or, given a dtype for the sums, adds the values to it."""
    stored, load, _ = layout.codec(dtype)
    adds, example = summed_in is not None, index(0)
    wide, size = (summed_in or dtypes.float32)._numpy.type, (summed_in or dtype).itemsize

    def element(p: Pointer, i: int) -> None:
        position = divided(i, max(p[FEATURES], 1), example)
        row, values = words(p[IDS])[position], pointer(p[VALUES], stored)
        place = row * p[ROW_STEP] + (i - position * p[FEATURES]) * p[FEATURE_STEP]
        good = 0 <= row < p[ROWS]
        if not good:
            parts.report(p, parts.BAD_ID, row, p[ROWS])
        if p[FEATURES] == 0:
            return
        if not adds:
            values[i] = pointer(p[TABLE], stored)[place] if good else stored
        elif good and row != p[FROZEN]:
            parts.add_atomically(p[TABLE] + place * size, wide(load(values[i])))

    return parts.each_element("embedding_grad" if adds else "embedding", END - OWN, element)


def _launcher(call: Call, table: Spec, *, adds: bool) -> Callable[[Any, Any, Any], None]:
    """`launch(table, ids, values)`."""
    driver, size = runtime.driver_for(call), call.operands[1].size * max(table.shape[1], 1)
    if size == 0:
        return nothing
    program = _program(call.dtype, table.dtype if adds else None, parts.index_type(size))
    launch = driver.launcher(program, driver.spread(size))
    fixed = [*table.shape, *parts.steps_of(table), cast("Rows", call.op).frozen]

    def run(table: Any, ids: Any, values: Any) -> None:
        launch([size, table.address, ids.address, values.address, *fixed])
        driver.may_have_fault = True

    return run


@cuda_kernel(Embedding, dtypes.REAL)
def embedding(call: Call) -> Run:
    return _launcher(call, call.operands[0], adds=False)


@cuda_kernel(EmbeddingGrad, dtypes.REAL)
def embedding_grad(call: Call) -> Run:
    """Sums are atomic, so the gradients of a repeated id add up in no fixed order."""
    (_, ids), (out,) = call.operands, call.results
    wide = dtypes.float64 if ids.size > FEW else dtypes.compute_dtype(out.dtype)
    sums = dense(out.shape, wide).on(out.device)
    clear, zero = assigner(sums, dense((), wide)), np.zeros((), wide._numpy)
    add, allocate = _launcher(call, sums, adds=True), runtime.allocator(sums)
    narrow = None if wide is out.dtype else plan_for(Cast(out.dtype), [sums]).run

    def run(grad: Any, ids: Any, out: Any) -> None:
        table = allocate() if narrow else out
        clear(table, zero)
        add(table, ids, grad)
        if narrow:
            narrow(table, out)

    return run
