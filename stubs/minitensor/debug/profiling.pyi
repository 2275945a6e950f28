# Made from the source by tools/make_stubs.py.
"""profile: where a block's time and memory go, op by op."""

import os
from typing import Self
from minitensor.debug.tables import Table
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
    _start: float = ...
    _end: float = ...

    def __init__(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    @property
    def seconds(self) -> float:
        """The time that the whole block took."""

    @property
    def compile_seconds(self) -> float:
        """The part of it that went into compiling kernels."""

    @property
    def peak_bytes(self) -> int:
        """The most memory that the results of the block's ops held at once."""

    @property
    def rows(self) -> list[Row]:
        """The totals by op and back end, slowest first."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Chrome trace: a JSON file that Perfetto and chrome://tracing open."""

    def _table(self) -> Table: ...
    def __repr__(self) -> str: ...
    def _repr_html_(self) -> str: ...
