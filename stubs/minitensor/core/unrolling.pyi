# Made from the source by tools/make_stubs.py.
"""A plan as one function with no loops, which on small tensors would double an op's time.

For `x * 2`, where the number is wrapped and the kernel is compiled, it is:

    def make(x0, x1):
        out = allocate()
        kernel(x0._data, convert0(x1), out)
        return out, (x0, x1) if x0._tracked and (x0._node or x0._base._tracked) else None

So it returns the result's array, and the operands too if any may have a history to record. A plan
in place returns nothing.
"""

from collections.abc import Callable
from typing import Any
from minitensor.core.plan import Plan

MAX_OPERANDS: int = ...

def unrolled(plan: Plan) -> Callable[..., Any] | None:
    """`Plan.make`, or None for a plan that must have its loops."""

def _maker(parameters: str, changes: int, body: str) -> Any: ...
