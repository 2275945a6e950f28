"""A plan as one function with no loops, which on small tensors would double an op's time.

For `x * 2`, where the number is wrapped and the kernel is compiled, it is:

    def make(x0, x1):
        out = allocate()
        kernel(x0._data, convert1(x1), out)
        return out
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitensor.core.quiet import Quietly, quiet
from minitensor.core.spec import Array, Spec

if TYPE_CHECKING:
    from minitensor.core.plan import Plan

MAX_OPERANDS: int = 16  # beyond this, writing the function would cost more than it saves


def unrolled(plan: Plan) -> Callable[..., Array] | None:
    """`Plan.make`, or None for a plan that must have its loops."""
    call, run = plan.call, plan.run
    if len(plan.given) > MAX_OPERANDS or (len(call.results) > 1 and not call.in_place):
        return None
    arguments = [
        f"x{i}._data" if isinstance(x, Spec) else f"x{i}" for i, x in enumerate(plan.given)
    ]
    for number, change in enumerate(plan.changes):
        arguments[change.operand] = f"convert{number}({arguments[change.operand]})"
    kernel, start, allocates = run, "kernel(", not call.in_place
    if isinstance(run, Quietly):
        kernel, start = run.make or run.fill, "quiet().run(kernel, "
        allocates = allocates and not run.make
    arguments += [f"x{i}._data" for i in call.in_place] + ["out"] * allocates
    maker = _maker(len(plan.given), len(plan.changes), f"{start}{', '.join(arguments)})", allocates)
    make: Callable[..., Array] = maker(kernel, plan.allocate, *[x.convert for x in plan.changes])
    return make


@functools.lru_cache(maxsize=256)
def _maker(operands: int, changes: int, call: str, allocates: bool) -> Any:
    body = f"out = allocate(); {call}; return out" if allocates else f"return {call}"
    source = (
        f"def maker(kernel, allocate, {', '.join(f'convert{i}' for i in range(changes))}):\n"
        f"    def make({', '.join(f'x{i}' for i in range(operands))}): {body}\n"
        f"    return make"
    )
    names = {"__name__": __name__, "quiet": quiet}
    exec(compile(source, f"{__file__}:make", "exec"), names)
    return names["maker"]
