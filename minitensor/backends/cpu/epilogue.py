"""Joining an elementwise op to the end of another kernel."""

from __future__ import annotations

from collections.abc import Sequence

from minitensor.backends.cpu.elementwise import compiled_loop
from minitensor.backends.elementwise import form_of
from minitensor.core.registry import Call
from minitensor.core.spec import Spec
from minitensor.machinery.cpu.epilogue import described


def epilogue(
    of: Call, arrays: Sequence[Spec], written: tuple[int, ...], first_buffer: int
) -> list[int]:
    """A phase's `epilogue`, for a call whose operands and then further results are the arrays."""
    uniform = tuple(i for i, x in enumerate(of.operands) if x.size == 1)
    types = tuple(x.dtype for x in arrays)
    form = form_of(of)._replace(types=types, written=written, uniform=uniform)
    return described(compiled_loop(form), arrays, first_buffer)
