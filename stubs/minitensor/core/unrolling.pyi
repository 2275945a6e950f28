# Made from the source by tools/make_stubs.py.
"""A plan as one function with no loops, which on small tensors would double an op's time.

For `x * 2`, where the number is wrapped and the kernel is compiled, it is:

    def make(x0, x1, x2):
        out = allocate()
        kernel(x0._data, convert0(x1), out)
        if (x0._tracked and (x0._node or x0._base._tracked)) and mode()[0]:
            p0 = node_of(x0)
            if p0:
                return out, (p0, None), (x0._spec, x1)
        return out, None, None

So it returns the result's array, and if there is a history to record, the `parents` and `saved` of
its node. It has three parameters or more, as `apply` does. That of a plan in place has just the
operands, and returns nothing.
"""

from collections.abc import Callable
from typing import Any
from minitensor.core.plan import Plan

MAX_OPERANDS: int = ...

def unrolled(plan: Plan) -> Callable[..., Any] | None:
    """`Plan.make`, or None for a plan that must have its loops."""

def _recording(plan: Plan) -> list[str]:
    """The lines that stand for the loops of `graph.record`."""

def _names(prefix: str, count: int) -> str: ...
def _maker(parameters: int, changes: int, *lines: str) -> Any: ...
