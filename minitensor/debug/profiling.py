"""profile: where a block's time and memory go, op by op."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Self

from minitensor.debug.tables import Table, amount, counted, duration

if TYPE_CHECKING:
    from minitensor.debug.profiler import Profiler, Row
    from minitensor.machinery.compiling import Compile


class profile:
    """Measure a `with` block: time and memory by op, with the time spent compiling apart.

    Afterwards it prints as a table, and `save` writes a trace for a timeline viewer. It sees the
    ops of its own thread, and waits for a GPU after each.

    >>> x = mt.ones(100)
    >>> with mt.profile() as measured:
    ...     y = x * x * x
    >>> [(row.op, row.calls, row.bytes) for row in measured.rows]
    [('multiply', 2, 800)]
    """

    _profiler: Profiler
    _compiles: list[Compile]
    _start: float = 0.0
    _end: float = 0.0

    def __init__(self) -> None:
        from minitensor.debug.profiler import Profiler

        self._profiler, self._compiles = Profiler(), []

    def __enter__(self) -> Self:
        if self._start:
            raise RuntimeError("profile: this one has been used; make a new one")
        self._profiler.start()
        self._start = self._end = time.perf_counter()
        return self

    def __exit__(self, *exception: object) -> None:
        self._end = time.perf_counter()
        self._profiler.stop()
        self._compiles = self._profiler.compiles_since(self._start)

    @property
    def seconds(self) -> float:
        """The time that the whole block took."""
        return self._end - self._start

    @property
    def compile_seconds(self) -> float:
        """The part of it that went into compiling kernels."""
        return sum((x.seconds for x in self._compiles), 0.0)

    @property
    def peak_bytes(self) -> int:
        """The most memory that the results of the block's ops held at once."""
        return max((event.held for event in self._profiler.events), default=0)

    @property
    def rows(self) -> list[Row]:
        """The totals by op and back end, slowest first."""
        return self._profiler.rows()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Chrome trace: a JSON file that Perfetto and chrome://tracing open."""
        from minitensor.debug.trace import trace_of

        text = trace_of(self._profiler.events, self._compiles, self._start)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)

    def _table(self) -> Table:
        rows = self.rows
        total = sum(row.seconds for row in rows)
        cells = [
            (
                row.op,
                row.backend,
                f"{row.calls:,}",
                duration(row.seconds),
                f"{row.seconds / (total or 1):.0%}",
                duration(row.backward_seconds) if row.backward_seconds else "",
                amount(row.bytes),
            )
            for row in rows
        ]
        rest = max(self.seconds - total - self.compile_seconds, 0)
        note = (
            f"{duration(total)} in ops, {duration(self.compile_seconds)} compiling "
            f"{counted(len(self._compiles), 'kernel')}, {duration(rest)} elsewhere; "
            f"peak memory {amount(self.peak_bytes)}"
        )
        header = "op", "backend", "calls", "time", "share", "in backward", "allocated"
        return Table(header, cells, header[2:], note)

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
