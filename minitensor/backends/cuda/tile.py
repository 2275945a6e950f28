"""The tile in which a block multiplies matrices, for matmul, convolution and attention.

The block's threads stand in a square, 16 by 16. Each holds `span` by `span` cells of the tile in
registers, where a span is sixteen bytes: for float32, 4 by 4 cells of 64 by 64. A thread's rows and
columns are 16 apart, so that neighbouring threads write neighbouring results.

The factors pass through shared memory in slabs, each 16 terms deep and a tile's side long. There
a thread's lines lie side by side, so one access reads them all. Each factor has two slabs: while
one is multiplied the next is fetched, and a turn needs only one barrier.
"""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import registers, syncthreads, wide_copy
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Shared, size_of

EDGE: int = 16  # threads along the square, and terms in a slab

# By turn, factor, term, and thread along the edge. The spare place puts each term in other banks.
Slabs: TypeAlias = Annotated[Shared, 2, 2, EDGE, EDGE + 1, "span"]
# `(read, source, down)`. `read(source, (line, term))` is an element, or 0 beyond the factor's ends.
# `down` says whether lines lie closer together in memory than terms do.
Factor: TypeAlias = tuple[Any, Any, bool]

_copy_span = wide_copy(16)


def span_of(element: Any) -> int:
    return 16 // size_of(element)


def lies_down(x: Array) -> bool:
    return abs(x.strides[0]) < abs(x.strides[1])


def add_product(
    sums: Array, a: Factor, b: Factor, terms: range, thread: int, slabs: Array, sparing: bool
) -> None:
    """Add the thread's cells of a @ b.T. If `sparing`, a zero in a takes nothing from b: no NaN."""
    (read_a, a_source, a_down), (read_b, b_source, b_down) = a, b
    span, y, x, count = len(sums), thread >> 4, thread & 15, parts(len(terms), EDGE)
    # What this thread fetches, so that neighbouring threads read neighbouring memory.
    a_term, a_line = (y, x) if a_down else (x, y)
    b_term, b_line = (y, x) if b_down else (x, y)
    for turn in range(count + 1 if count else 0):
        ahead, first = registers(sums, 2, span), terms.start + turn * EDGE
        for e in range(span):
            ahead[0, e] = read_a(a_source, (a_line + e * EDGE, first + a_term))
            ahead[1, e] = read_b(b_source, (b_line + e * EDGE, first + b_term))
        if turn:  # while those are on their way, multiply the slabs of the turn before
            _multiply(sums, slabs[~turn & 1, 0, :, y], slabs[~turn & 1, 1, :, x], sparing)
        _copy_span(slabs[turn & 1, 0, a_term, a_line], ahead[0])
        _copy_span(slabs[turn & 1, 1, b_term, b_line], ahead[1])
        syncthreads()


def _multiply(sums: Array, left: Array, right: Array, sparing: bool) -> None:
    """A slab starts from zero. A long float32 sum then grows by 16 terms, and does not stall."""
    span = len(sums)
    found, check = registers(sums, span, span), registers(sums, 1)
    _add_terms(found, left, right, False)
    for cell in range(span * span if sparing else 0):
        check[0] += found[cell // span, cell % span]
    if check[0] != check[0]:  # rare, so the tests for zero are kept out of the usual way
        found[:] = 0
        _add_terms(found, left, right, True)
    for cell in range(span * span):
        sums[cell // span, cell % span] += found[cell // span, cell % span]


def _add_terms(found: Array, left: Array, right: Array, sparing: bool) -> None:
    span = len(found)
    a, b = registers(found, span), registers(found, span)
    for term in range(EDGE):
        _copy_span(a, left[term])
        _copy_span(b, right[term])
        for r in range(span):
            for c in range(span):
                if a[r] != 0 or not sparing:
                    found[r, c] += a[r] * b[c]
