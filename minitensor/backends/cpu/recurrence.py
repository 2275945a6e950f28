"""Recurrent layers, with the loop over time in the kernel.

Sequences never meet, so an item takes some of them through all the steps of one direction. Where
there are too few to share out and the weight is large, the threads share the units instead. An item
is then one step, since each unit needs all the others' last h, and the items run in waves.

The weight is packed once for all the steps. Every sum is taken in one order, whatever the items.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple, cast

from minitensor.backends.cpu.cells import CODES, advance, retreat
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.products import add_row, product, store_row, widest_tile
from minitensor.core import dtypes, threads
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.target import host
from minitensor.machinery.cpu.vectors import lanes_of, registers
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel
from minitensor.machinery.signatures import Dense, Region, Scratch, Strided, regions, workspace
from minitensor.ops.recurrence import GATES
from minitensor.ops.sequences import KEPT, Recurrence, RecurrenceGrad, Sweeping, in_fours

MOST_SEQUENCES: int = 48  # in an item
FEW_SEQUENCES: int = 24  # for each thread; with fewer, it is better to share a large weight
LEAST_BLOCK: int = 1 << 15  # of a weight's elements; a smaller one is not worth a wait in each step
DEPTH: int = 512  # a group of panels this deep stays in the second-level cache
GROUP: int = 4

Starts = Annotated[Dense, "steps_and_1_or_0"]
H = Annotated[Dense, "ways", "batch", "outputs"]
C = Annotated[Dense, "ways", "batch", "hidden"]
Outputs = Annotated[Dense, "rows", "ways", "outputs"]
Weight = Annotated[Dense, "ways", "blocks", "panels", "depth", "panel"]
Projection = Annotated[Dense, "ways_or_0", 1, "its_panels", "its_depth", "panel"]
Unprojected = Annotated[Scratch, "height", "hidden"]


class Course(NamedTuple):
    """Where the steps' rows lie, and how the work is cut into items."""

    steps: int
    step_pitch: int  # in rows
    sequence_pitch: int
    turns: int  # in an item. In all, there is one more than there are steps
    height: int  # an item's sequences
    width: int  # and its units


def sweep(
    item: int, first_h: H, first_c: C, starts: Starts,
    inputs: tuple[Annotated[Dense, "rows", "gates", "hidden"], ...], weight: Weight,
    bias: Annotated[Dense, "biased", "blocks", "padded"], projection: Projection, out: Outputs,
    last_h: H, last_c: C, before: Annotated[Dense, "ways", "rows", "outputs"],
    kept: Annotated[Dense, "ways", "rows_or_0", "values", "hidden"],
    sums: Annotated[Scratch, "height", "columns"], unprojected: Unprojected,
    forgotten: Annotated[Scratch, "values", "hidden"], cell: int, grid: tuple[int, int, int, int],
    course: Course, gates: int,
) -> None:  # fmt: skip
    """A turn takes a step, and then lays out the h for the next."""
    wave, way, down, across = unravel(item, grid)
    sequences = slice(down * course.height, min((down + 1) * course.height, last_h.shape[1]))
    units = slice(across * course.width, (across + 1) * course.width)
    h, c = last_h[way, sequences, units], last_c[way, sequences, units]
    new = unprojected if len(projection) else h
    if wave == 0:
        copy(h, first_h[way, sequences, units])
        copy(c, first_c[way, sequences, units])
    for turn in range(wave * course.turns, (wave + 1) * course.turns):
        if turn > 0:
            rows = rows_at(turn - 1, way, sequences, course, starts)
            x, own = inputs[way][rows, :, units], kept[way, rows, :, units]
            start = spaced(bias[way, across], sums.shape, (0, 1)) if len(bias) else sums[:0]
            times_panels(sums[: len(x)], start[: len(x)], before[way, rows], weight[way, across])
            for i in range(len(x)):
                by_gate = shaped(sums[i], gates, course.width)
                advance(cell, x[i], by_gate, new[i], c[i], own[i] if len(own) else forgotten)
            if len(projection):
                times_panels(h[: len(x)], h[:0], new[: len(x)], projection[way, 0])
            copy(out[rows, way, units], h[: len(x)])
        if turn < course.steps:
            following = before[way, rows_at(turn, way, sequences, course, starts), units]
            copy(following, h[: len(following)])


def sweep_back(
    item: int, of_last_h: H, of_last_c: C, starts: Starts,
    kept: tuple[Annotated[Dense, "rows", "values", "hidden"], ...], weight: Weight,
    projection: Projection, grad: Outputs, of_first_h: H, of_first_c: C,
    of_sums: Annotated[Dense, "ways", "rows", "all_gates"],
    of_new: Annotated[Dense, "ways", "rows", "hidden_or_0"],
    of_outputs: Annotated[Dense, "ways", "rows", "projected"],
    unprojected: Unprojected, cell: int, grid: tuple[int, int, int, int], course: Course,
    gates: int, hidden: int,
) -> None:  # fmt: skip
    """A turn brings the last step's gradient back through the weight, and then undoes a step."""
    wave, way, down, across = unravel(item, grid)
    sequences = slice(down * course.height, min((down + 1) * course.height, of_last_h.shape[1]))
    units = slice(across * course.width, (across + 1) * course.width)
    dh, dc = of_first_h[way, sequences, units], of_first_c[way, sequences, units]
    of_cell = unprojected if len(projection) else dh
    if wave == 0:
        copy(dh, of_last_h[way, sequences, units])
        copy(dc, of_last_c[way, sequences, units])
    for turn in range(wave * course.turns, (wave + 1) * course.turns):
        if turn > 0:
            later = of_sums[way, rows_at(turn - 1, 1 - way, sequences, course, starts)]
            times_panels(dh[: len(later)], dh[:0], later, weight[way, across])
        if turn < course.steps:
            rows = rows_at(turn, 1 - way, sequences, course, starts)
            given, own = grad[rows, way, units], kept[way][rows, :, units]
            for i in range(len(own)):
                for j in range(dh.shape[1]):
                    dh[i, j] += given[i, j]
            if len(projection):
                copy(of_outputs[way, rows], dh[: len(own)])
                times_panels(of_cell[: len(own)], of_cell[:0], dh[: len(own)], projection[way, 0])
            gate_rows, new_rows = of_sums[way, rows], of_new[way, rows, units]
            for i in range(len(own)):
                by_gate = shaped(gate_rows[i], gates, hidden)[:, units]
                retreat(cell, own[i], of_cell[i], dc[i], by_gate, new_rows[i])


def rows_at(turn: int, backwards: int, sequences: slice, course: Course, starts: Array) -> slice:
    """The rows of a step, for those of some sequences that reach it. The longest come first."""
    t, pitch = course.steps - 1 - turn if backwards else turn, course.sequence_pitch
    first, live = t * course.step_pitch, sequences.stop
    if len(starts):
        first, live = starts[t], min(live, starts[t + 1] - starts[t])
    return slice(first + sequences.start * pitch, first + live * pitch, pitch)


def pack(
    item: int, matrices: tuple[Annotated[Strided, "gates", "units", "depth"], ...], packed: Weight,
    width: int, piece: int, panel: int,
) -> None:  # fmt: skip
    """One panel. A block's columns are `width` units of the first gate, then of the second..."""
    way, block, p = unravel(item, packed.shape[:3])
    for j in range(parts(panel, piece)):
        gate, unit = divmod(p * panel + j * piece, width)
        target = packed[way, block, p, :, j * piece : (j + 1) * piece]
        units = matrices[way][min(gate, len(matrices[way]) - 1), block * width + unit :][:piece]
        if len(units) < piece:
            target[:] = 0
        copy(target[:, : len(units)], units.T)


@routine()
def times_panels(
    c: Annotated[Strided, "m", "n"], start: Annotated[Strided, "m_or_0", "n"],
    a: Annotated[Strided, "m", "k"], b: Annotated[Dense, "panels", "k", "panel"],
) -> None:  # fmt: skip
    """`product`, for a `b` that may be too large for the cache."""
    span = GROUP * b.shape[2]
    for block in range(parts(a.shape[1], DEPTH)):
        inner, so_far = slice(block * DEPTH, (block + 1) * DEPTH), c if block else start
        for g in range(parts(c.shape[1], span)):
            columns, panels = slice(g * span, (g + 1) * span), b[g * GROUP :, inner]
            if len(c) == 1 and columns.stop <= c.shape[1]:
                _row_tile(c[0, columns], so_far[:, columns], a[0, inner], panels)
            else:
                product(c[:, columns], so_far[:, columns], a[:, inner], panels)


def _row_tile(c: Array, start: Array, a: Array, b: Array) -> None:
    """One row has too few sums in a panel to keep the processor busy, so it takes a group."""
    sums = registers(c, GROUP, widest_tile())
    for k in range(len(a)):
        for p in range(GROUP):
            add_row(sums[p], a[k], b[p, k])
    for p in range(GROUP):
        column = p * widest_tile() * lanes_of(c)
        store_row(c[column:], start[:, column:], sums[p], False)


class _Layer:
    """What the two builders work out alike: the items, and the packing of the weights."""

    def __init__(self, call: Call) -> None:
        op, (h, c, starts, *rest) = cast("Sweeping", call.op), regions(call)
        (self.ways, batch, self.outputs), self.hidden = h.shape, c.shape[2]
        self.call, self.cell, self.gates = call, op.cell, GATES[op.cell]
        # The kernels take two directions, so as to compile once. A single one stands for both.
        both = zip(rest[:4], in_fours(rest)[self.ways - 1], strict=True)
        self.by_row, self.weights, self.biases, self.projections = map(list, both)
        self.lanes = host().vector_bytes // call.dtype.itemsize
        self.panel = widest_tile() * self.lanes
        self.packings: list[Launch] = []
        self.last_packed: Region | None = None

        shape = self.by_row[0].shape[:-1]
        self.rows = math.prod(shape)
        steps = starts.size - 1 if starts.size else shape[op.batch_first]
        pitches = (1, steps) if op.batch_first else (batch, 1)
        height, width = self._item_size(batch)
        blocks = parts(self.hidden, width)
        waves = steps + 1 if blocks > 1 else 1
        self.grid = waves, self.ways, parts(batch, height), blocks
        self.course = Course(steps, *pitches, (steps + 1) // waves, height, width)

    def _item_size(self, batch: int) -> tuple[int, int]:
        """Its sequences and its units. A projection needs all the units, so they stay together."""
        workers, batch = parts(threads.get_num_threads(), self.ways), max(batch, 1)
        blocks = min(workers, self.weights[0].size // LEAST_BLOCK)
        if blocks > 1 and batch < FEW_SEQUENCES * workers and not self.projections[0].size:
            down, width = workers // blocks, parts(self.hidden, blocks * self.panel) * self.panel
        else:
            down, width = workers, parts(self.hidden, self.lanes) * self.lanes
        return parts(batch, parts(batch, down * MOST_SEQUENCES) * down), width

    def pack(self, matrices: list[Region], shape: Shape, steps: Shape | None = None) -> Region:
        """The panels of matrices, seen as (gates, units, depth). Absent ones have no directions."""
        if not matrices[0].size:
            return matrices[0].view([0, 1, 0, 0, self.panel])
        width = self.course.width
        grid = self.ways, self.grid[3], parts(shape[0] * width, self.panel)
        packed = workspace(self.call, [*grid, shape[2], self.panel], matrices[0], self.last_packed)
        given = [x.view(shape, steps) for x in matrices], packed, width, math.gcd(width, self.panel)
        self.packings.append(Launch(pack, math.prod(grid), packed.size, *given))
        self.last_packed = packed
        return packed

    def job(self, kernel: Callable[..., None], *arrays: object, **sizes: int) -> Run:
        work = self.ways * self.rows * (self.weights[0].size // 8 + 256)
        launch = Launch(
            kernel, math.prod(self.grid), work, *arrays, cell=CODES[self.cell], grid=self.grid,
            course=self.course, height=self.course.height, rows=self.rows, gates=self.gates,
            values=KEPT[self.cell], **sizes,
        )  # fmt: skip
        return job(self.call, *self.packings, launch.in_waves(self.grid[0]))


@numba_kernel(Recurrence, dtypes.WIDE_REAL)
def recurrence(call: Call) -> Run:
    layer, arrays = _Layer(call), regions(call)
    weight = layer.pack(layer.weights, (layer.gates, layer.hidden, layer.outputs))
    bias = layer.pack(layer.biases, (layer.gates, layer.hidden, 1))
    bias = bias.view([bias.shape[0], weight.shape[1], weight.shape[2] * layer.panel])
    projection = layer.pack(layer.projections, (1, layer.outputs, layer.hidden))
    given = *arrays[:3], layer.by_row, weight, bias, projection, *arrays[len(call.operands) :]
    remembered = layer.rows * cast("Recurrence", call.op).remembers
    return layer.job(sweep, *given, rows_or_0=remembered, columns=layer.gates * layer.course.width)


@numba_kernel(RecurrenceGrad, dtypes.WIDE_REAL)
def recurrence_grad(call: Call) -> Run:
    layer, arrays = _Layer(call), regions(call)
    grad, *results = arrays[len(call.operands) - 1 :]
    all_gates, hidden, outputs = layer.gates * layer.hidden, layer.hidden, layer.outputs
    weight = layer.pack(layer.weights, (1, outputs, all_gates), (0, 1, outputs))
    projection = layer.pack(layer.projections, (1, hidden, outputs), (0, 1, hidden))
    given = *arrays[:3], layer.by_row, weight, projection, grad, *results
    widths = {"hidden_or_0": results[3].shape[-1], "projected": results[4].shape[-1]}
    return layer.job(sweep_back, *given, all_gates=all_gates, **widths)
