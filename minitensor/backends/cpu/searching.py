"""The first few of a row's values in order, and places in a sorted row. NaN is the largest."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, cast

from minitensor.backends.codecs import codec
from minitensor.core.dtypes import DType
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Dense, regions
from minitensor.ops.sorting import Searchsorted, TopK

SIEVE: int = 32  # values that are compared with the bar at one go
FEW: int = 16  # for more than one in so many of a row's values, sorting them all is faster
SEARCHES: int = 256  # that advance together

Rows = Annotated[Dense, "rows", "n"]
Results = Annotated[Dense, "rows", "count"]


@functools.cache
def _selector(dtype: DType) -> Callable[..., None]:
    load = codec(dtype).load

    def is_behind(x: Array, i: int, j: int, descending: bool) -> bool:
        a, b = load(x[i]), load(x[j])
        tied = (a == b) | ((a != a) & (b != b))
        return i > j if tied else ((a < b) | (b != b)) == descending

    def sink(heap: Array, place: int, new: int, x: Array, descending: bool) -> None:
        """Put an index at a place of the heap, or below it. Each is behind its two children."""
        while 2 * place + 1 < len(heap):
            child = 2 * place + 1
            other = min(child + 1, len(heap) - 1)
            child += is_behind(x, heap[other], heap[child], descending)
            if not is_behind(x, heap[child], new, descending):
                break
            heap[place], place = heap[child], child
        heap[place] = new

    def select_first(row: int, x: Rows, out: Results, descending: bool) -> None:
        values, heap = x[row], out[row]
        for i in range(len(heap) - 1, -1, -1):
            sink(heap, i, i, values, descending)
        for start in range(len(heap), len(values), SIEVE):
            block, bar, below, above = values[start : start + SIEVE], load(values[heap[0]]), 0, 0
            for i in range(len(block)):
                below += load(block[i]) <= bar
                above += load(block[i]) >= bar
            if (below if descending else above) < len(block):  # which soon becomes rare
                for i in range(start, start + len(block)):
                    if is_behind(values, heap[0], i, descending):
                        sink(heap, 0, i, values, descending)
        for end in range(len(heap) - 1, 0, -1):
            last, heap[end] = heap[end], heap[0]
            sink(heap[:end], 0, last, values, descending)

    return select_first


def _takes_few(call: Call) -> bool:
    op, (x,) = cast("TopK", call.op), call.operands
    return op.axis == x.ndim - 1 and 0 < op.count <= max(x.shape[-1] // FEW, FEW)


@numba_kernel(TopK, suits=_takes_few)
def top_k(call: Call) -> Run:
    op, (x, out) = cast("TopK", call.op), regions(call)
    sizes = {"rows": out.size // op.count, "n": x.shape[-1], "count": op.count}
    kernel = _selector(call.dtype)
    return job(call, Launch(kernel, sizes["rows"], x.size, x, out, op.descending, **sizes))


@functools.cache
def _searcher(dtype: DType) -> Callable[..., None]:
    load = codec(dtype).load

    def bisect(item: int, x: Rows, values: Results, out: Results, right: bool) -> None:
        """Many searches take each step together, so none waits for its last read or branches.

        A step finds one more bit of each place. Past the line's end, its last value repeats.
        """
        row, part = unravel(item, (len(x), parts(out.shape[1], SEARCHES)))
        columns = slice(part * SEARCHES, (part + 1) * SEARCHES)
        line, wanted, places = x[row], values[row, columns], out[row, columns]
        places[:], span = 0, 1
        while span <= len(line):
            span *= 2
        while span > 1:
            span //= 2
            for j in range(len(places)):
                probe = min((2 * places[j] + 1) * span, len(line)) - 1
                a, b = load(line[probe]), load(wanted[j])
                passes = (a <= b) | (b != b) if right else (a == a) & (not a >= b)
                places[j] = 2 * places[j] + passes
        for j in range(len(places)):
            places[j] = min(places[j], len(line))

    return bisect


@numba_kernel(Searchsorted)
def searchsorted(call: Call) -> Run:
    op, (x, values, out) = cast("Searchsorted", call.op), regions(call)
    rows, n = (1, *x.shape)[-2:]
    count = out.size // max(rows, 1)
    items, work = rows * parts(count, SEARCHES), 2 * out.size * n.bit_length()
    given = x, values, out, op.side == "right"
    return job(
        call, Launch(_searcher(call.dtype), items, work, *given, rows=rows, n=n, count=count)
    )
