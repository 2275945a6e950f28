# Made from the source by tools/make_stubs.py.
"""A profile in Chrome's trace event format. Ops lie under their modules and gradient rules."""

from collections.abc import Iterator, Sequence
from minitensor.debug.profiler import Event
from minitensor.machinery.compiling import Compile

def trace_of(events: Sequence[Event], compiles: Sequence[Compile], origin: float) -> str:
    """The text of the file, with times counted from `origin`."""

def _spans(events: Sequence[Event], level: int) -> Iterator[tuple[str, str, list[Event]]]:
    """The runs of events in one call of a module or in one gradient rule, outermost first."""
