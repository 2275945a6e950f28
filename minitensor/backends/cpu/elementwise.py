"""Elementwise kernels: choosing the tiles in which an op's loop meets its arrays.

The loop takes only dense rows, so each op compiles once for a dtype, whatever the layout, and
always vectorises. An operand that is broadcast or strided along a row is copied to the cache first.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copy
from minitensor.backends.elementwise import Form, form_of, is_long, loop_of
from minitensor.backends.layout import Loop
from minitensor.core.op import Elementwise
from minitensor.core.quiet import quiet
from minitensor.core.registry import Call, Run, nothing, numba_kernel, setting
from minitensor.core.spec import Array, Spec
from minitensor.machinery.cpu.entries import GRAIN, interpreted, job
from minitensor.machinery.cpu.epilogue import described
from minitensor.machinery.cpu.tiles import MAX_ARRAYS, STAGED_TILE, loop_address, tiled
from minitensor.machinery.signatures import regions, stored_as

SHORT_ROW: int = 32  # shorter rows are joined, since a call for each would cost more than copying
LONG_ROW: int = 256


@numba_kernel(Elementwise)
def elementwise(call: Call) -> Run:
    op, form, out = cast("Elementwise", call.op), form_of(call), call.results[0]
    if out.size == 0:
        return nothing
    if len(form.types) > MAX_ARRAYS:
        raise ValueError(f"{op.name}: at most {MAX_ARRAYS} operands and results are supported")
    if setting() == "python":
        return interpreted(call, functools.partial(_in_python, form))
    arrays, count = regions(call)[: len(form.types)], form.operands
    uniform = [i for i in range(count) if op.hoists_scalars and arrays[i].size == 1]
    if op.constants:
        arrays[count - 1] = arrays[count - 1].view(())

    # Walk in the order in which the result lies in memory.
    loops = layout.loops_over(out.shape, *[x.broadcast_to(out.shape).steps for x in arrays])
    planes = layout.merged(sorted(loops, key=lambda loop: -abs(loop.steps[form.written[0]])))
    columns = planes.pop() if planes else Loop(1, (1,) * len(arrays))
    across = _transposed_loop(planes, columns)
    rows = layout.pop_inner(planes, len(arrays)) if across is None else planes.pop(across)

    if columns.length >= LONG_ROW and across is None and not op.constants:
        # Here a loop of its own pays, in which what is broadcast along the row is read only once.
        uniform = [i for i in range(count) if columns.steps[i] == 0]
    joined = columns.length < SHORT_ROW and rows.length > 1
    staged = [
        i not in ([count - 1] if op.constants else uniform)
        and (columns.steps[i] != 1 or (joined and rows.steps[i] != columns.length))
        for i in range(len(arrays))
    ]
    cost = max(len(arrays), 4) if is_long(form.formula) else 1
    tile = STAGED_TILE if any(staged) else GRAIN // max(cost, 2) & -64
    width = min(columns.length, tile if across is None else 64)
    launch = tiled(
        compiled_loop(form._replace(uniform=tuple(uniform), usual=op.usual.get(call.dtype))),
        [layout.walked(x, [*planes, rows, columns], i) for i, x in enumerate(arrays)], count,
        form.written, staged, copy, (min(rows.length, tile // width), width), joined,
        cost * out.size,
    )  # fmt: skip
    return job(call, launch)


def compiled_loop(form: Form) -> int:
    counts = [form.constants * (k == form.operands - 1) for k in range(len(form.types))]
    vectors: Any = tuple(zip(map(stored_as, form.types), counts, strict=True))
    return loop_address(loop_of(form), vectors)


def epilogue(
    of: Call, arrays: Sequence[Spec], written: tuple[int, ...], first_buffer: int
) -> list[int]:
    """The op as the end of another kernel. The arrays are its operands and further results."""
    uniform = tuple(i for i, x in enumerate(of.operands) if x.size == 1)
    types = tuple(x.dtype for x in arrays)
    form = form_of(of)._replace(types=types, written=written, uniform=uniform)
    return described(compiled_loop(form), arrays, first_buffer)


def _transposed_loop(outer: list[Loop], columns: Loop) -> int | None:
    """The loop along which a transposed operand is contiguous, for square tiles to follow."""
    for i, step in enumerate(columns.steps):
        for level, loop in enumerate(outer if abs(step) > 1 else ()):
            if abs(loop.steps[i]) == 1:
                return level
    return None


def _in_python(form: Form, *arrays: Array) -> None:
    """The loop, uncompiled, on flat copies."""
    stored = [x.view(stored_as(dtype)) for x, dtype in zip(arrays, form.types, strict=False)]
    shape, whole = stored[form.written[0]].shape, form.operands - 1 if form.constants else None
    flat = [
        (x if k == whole else np.broadcast_to(x, shape)).flatten() for k, x in enumerate(stored)
    ]
    quiet().run(loop_of(form), 0, len(flat[form.written[0]]), *flat)
    for k in form.written:
        stored[k][...] = flat[k].reshape(shape)
