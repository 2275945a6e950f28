"""Asking for memory ahead of time, where a kernel jumps further than the processor can guess."""

from __future__ import annotations

from minitensor.core.spec import Array
from minitensor.machinery.cpu.vectors import prefetch
from minitensor.machinery.intrinsics import parts, spaced

MOST_LINES: int = 64  # by when the processor has seen the pattern


def fetch(x: Array, count: int) -> None:
    """A hint: so many elements, that lie end to end from x's first, will soon be needed."""
    lines = min(parts(max(count, 0) * x.itemsize, 64), MOST_LINES)
    starts = spaced(x, (lines, 1), (64 // x.itemsize, 1))
    for line in range(lines):
        prefetch(starts[line])
