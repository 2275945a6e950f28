"""Elementwise kernels.

An op's formula is compiled into one simple loop over contiguous values. A driver, which all ops
share, cuts the work into tiles and calls that loop on each row. An operand that is broadcast or
strided along the row is first copied, a tile at a time, to memory that stays in the cache. So
each op compiles once for a dtype, whatever the layout, and its loop always vectorises.
"""

from __future__ import annotations

import functools
import math
from typing import Any, cast

from minitensor.backends import layout
from minitensor.backends.cpu.copying import copier
from minitensor.backends.layout import Loop, offset
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call, Run, nothing, numba_kernel
from minitensor.machinery import formulas
from minitensor.machinery.cpu import faults, native, pool
from minitensor.machinery.instructions import call, pointer, words
from minitensor.machinery.intrinsics import independent, interleave, quotient
from minitensor.scalar_math import identity
from minitensor.scalar_math.primitives import polynomial

STAGED_TILE: int = 2048  # elements
SHORT_ROW: int = 32  # shorter rows are joined, since a call for each would cost more than copying
LONG_ROW: int = 256
MAX_ARRAYS: int = 48  # with tiles of complex128, that many fit in a thread's scratch memory

# The parameters: a header, then an entry for each array.
LOOP, ARRAYS, ENTRY_BYTES, TILES, PER_CHUNK, ROWS, COLUMNS, HEIGHT, WIDTH, JOINED, HEADER = range(
    11
)
SIZE, COPY, READ, WRITTEN, ROW_STEP, COLUMN_STEP, OUTER = range(7)


@numba_kernel(Elementwise)
def elementwise(call: Call) -> Run:
    op = cast("Elementwise", call.op)
    shape = call.results[0].shape
    if call.results[0].size == 0:
        return nothing
    arrays = call.operands if call.in_place else call.operands + call.results
    if len(arrays) > MAX_ARRAYS:
        raise ValueError(f"{op.name}: at most {MAX_ARRAYS} operands and results are supported")
    count = len(call.operands)
    written = call.in_place or tuple(range(count, len(arrays)))
    uniform = tuple(i for i in range(count) if op.hoists_scalars and arrays[i].size == 1)
    whole = (count - 1,) if op.constants else uniform  # the operands that are passed as they are
    strides = [
        (0,) * len(shape) if i in whole else x.broadcast_strides(shape)
        for i, x in enumerate(arrays)
    ]
    sizes = [0 if i in whole else x.dtype.itemsize for i, x in enumerate(arrays)]

    # Walk in the order in which the result lies in memory.
    loops = layout.loops_over(shape, *strides)
    outer = layout.merged(sorted(loops, key=lambda loop: -abs(loop.steps[written[0]])))
    columns = outer.pop() if outer else Loop(1, tuple(sizes))
    across = _transposed_loop(outer, columns, sizes)
    rows = layout.pop_inner(outer, len(arrays)) if across is None else outer.pop(across)

    if columns.length >= LONG_ROW and across is None and not op.constants:
        # Here a loop of its own pays, in which what is broadcast along the row is read only once.
        uniform = tuple(i for i in range(count) if columns.steps[i] == 0)
        sizes = [0 if i in uniform else size for i, size in enumerate(sizes)]
    joined = columns.length < SHORT_ROW and rows.length > 1
    staged = [
        columns.steps[i] != size or (joined and rows.steps[i] != columns.length * size)
        for i, size in enumerate(sizes)
    ]
    cost = max(len(arrays), 4) if _is_long(op.formula(call.dtype)) else 1
    tile = STAGED_TILE if any(staged) else pool.GRAIN // max(cost, 2) & -64
    work = cost * call.results[0].size
    width = min(columns.length, tile if across is None else 64)
    height = min(rows.length, tile // width)
    tiles = (
        math.prod(x.length for x in outer) * -(-rows.length // height) * -(-columns.length // width)
    )
    chunks, per_chunk = pool.split(tiles, work)

    entries = [
        [
            size,
            pool.address(copier(size).function) if staged[i] else 0,
            i < count,
            i in written,
            rows.steps[i],
            columns.steps[i],
            *layout.table(outer, i),
        ]
        for i, size in enumerate(sizes)
    ]
    constants = call.operands[-1].size if op.constants else 0
    loop = compiled_loop(
        op.formula(call.dtype),
        tuple(x.dtype for x in arrays),
        count,
        written,
        op.positional,
        constants,
        uniform,
    )
    header = [loop, len(arrays), 8 * len(entries[0]), tiles, per_chunk]
    header += [rows.length, columns.length, height, width, joined]
    parameters = header + [word for entry in entries for word in entry]
    return faults.explained(call, pool.job(_drive, chunks, parameters, work))


@functools.cache
def _is_long(formula: Any) -> bool:
    """Whether a formula takes several times as long as an addition, as `exp` does."""
    return any(x is polynomial for x in formulas.reached(formula))


def _transposed_loop(outer: list[Loop], columns: Loop, sizes: list[int]) -> int | None:
    """The loop along which a transposed operand is contiguous, for square tiles to follow."""
    for i, size in enumerate(sizes):
        if abs(columns.steps[i]) > size:
            for level, loop in enumerate(outer):
                if abs(loop.steps[i]) == size:
                    return level
    return None


@functools.cache
def compiled_loop(
    formula: Any,
    types: tuple[DType, ...],
    count: int,
    written: tuple[int, ...],
    positional: bool,
    constants: int,
    uniform: tuple[int, ...] = (),
) -> int:
    """The address of the formula's loop. For `tanh` on float32 its source is:

    def loop(addresses, length, position):
        p0 = pointer(words(addresses)[0], type0)
        p1 = pointer(words(addresses)[1], type1)
        independent()
        interleave()
        for i in range(length):
            r1 = formula(p0[i])
            p1[i] = r1
        return 0

    Of the operands that are listed as `uniform`, it reads only the first value.
    """
    names = {"__name__": __name__, "formula": formula, "pointer": pointer, "words": words}

    def through(name: str, function: Any, value: str) -> str:
        names[name] = function
        return value if function is identity else f"{name}({value})"

    codecs = [layout.codec(dtype) for dtype in types]
    lines = ["def loop(addresses, length, position):"]
    for k, codec in enumerate(codecs):
        names[f"type{k}"] = codec.stored
        lines.append(f"    p{k} = pointer(words(addresses)[{k}], type{k})")
    arguments = [through(f"load{k}", codecs[k].load, f"p{k}[i]") for k in range(count)]
    for k in uniform:
        lines.append(f"    x{k} = {arguments[k].replace('[i]', '[0]')}")
        arguments[k] = f"x{k}"
    if constants:
        lines.append(f"    constants = {''.join(f'p{count - 1}[{k}], ' for k in range(constants))}")
        arguments[-1] = "constants"
    if positional:
        arguments.insert(0, "position + i")
    names["independent"] = independent
    lines.append("    independent()")
    if _is_long(formula) and not any(x in dtypes.COMPLEX for x in types):
        names["interleave"] = interleave
        lines.append("    interleave()")
    lines.append("    for i in range(length):")
    lines.append(f"        {', '.join(f'r{k}' for k in written)} = formula({', '.join(arguments)})")
    lines += [
        f"        p{k}[i] = {through(f'store{k}', codecs[k].store, f'r{k}')}" for k in written
    ]
    lines.append("    return 0")
    exec("\n".join(lines), names)
    vars(names["loop"])["source"] = "\n".join(lines)
    return native.address(cast("Any", names["loop"]))


def _drive(buffers: int, parameters: int, chunk: int, scratch: int) -> int:
    header = words(parameters)
    arrays, height, width = header[ARRAYS], header[HEIGHT], header[WIDTH]
    down = quotient(header[ROWS] + height - 1, height)
    along = quotient(header[COLUMNS] + width - 1, width)
    # For each array: the row that the loop is given, the step to the next, and the tile's place.
    addresses, pitches, places = words(scratch), words(scratch + 512), words(scratch + 1024)
    staged_shape = -1
    status = 0
    for tile in range(
        chunk * header[PER_CHUNK], min((chunk + 1) * header[PER_CHUNK], header[TILES])
    ):
        band = quotient(tile, along)
        plane = quotient(band, down)
        row, column = (band - plane * down) * height, (tile - band * along) * width
        rows, columns = min(height, header[ROWS] - row), min(width, header[COLUMNS] - column)
        for i in range(arrays):
            where = parameters + 8 * HEADER + i * header[ENTRY_BYTES]
            entry = words(where)
            place = words(buffers)[i] + offset(where + 8 * OUTER, plane)
            place += row * entry[ROW_STEP] + column * entry[COLUMN_STEP]
            addresses[i], pitches[i] = place, entry[ROW_STEP]
            if entry[COPY]:
                addresses[i], pitches[i] = _stage(scratch, i), columns * entry[SIZE]
                # A broadcast operand often gives the same tile again.
                if entry[READ] and (place != places[i] or staged_shape != rows << 32 | columns):
                    steps = entry[ROW_STEP], entry[COLUMN_STEP]
                    call(
                        entry[COPY],
                        addresses[i],
                        pitches[i],
                        entry[SIZE],
                        place,
                        *steps,
                        rows,
                        columns,
                    )
            places[i] = place
        staged_shape = rows << 32 | columns

        for _ in range(1 if header[JOINED] else rows):
            status |= call(
                header[LOOP], scratch, rows * columns if header[JOINED] else columns, column
            )
            for i in range(arrays):
                addresses[i] += pitches[i]

        for i in range(arrays):
            entry = words(parameters + 8 * HEADER + i * header[ENTRY_BYTES])
            if entry[COPY] and entry[WRITTEN]:
                steps, stage = (entry[ROW_STEP], entry[COLUMN_STEP]), _stage(scratch, i)
                call(entry[COPY], places[i], *steps, stage, pitches[i], entry[SIZE], rows, columns)
    return status


def _stage(scratch: int, array: int) -> int:
    # The odd 320 bytes keep the stages from falling on the same sets of the cache.
    return scratch + 1536 + array * (16 * STAGED_TILE + 320)
