"""A plan as one function with no loops, which on small tensors would double an op's time.

For `x * 2`, where the number is wrapped and the kernel is compiled, it is:

    def make(x0, x1):
        out = allocate()
        kernel(x0._data, convert0(x1), out)
        return out, (x0, x1) if x0._tracked and (x0._node or x0._base._tracked) else None

So it returns the result's array, and the operands too if any may have a history to record. A plan
in place returns nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitensor.core.dtypes import FLOATING
from minitensor.core.quiet import Quietly, quiet
from minitensor.core.spec import Spec

if TYPE_CHECKING:
    from minitensor.core.plan import Plan

MAX_OPERANDS: int = 64  # beyond this, writing the function would cost more than it saves
# A view is tracked in case its base gets a history, which mostly it does not.
_TRACKED = "x{0}._tracked and (x{0}._node or x{0}._base._tracked)"


def unrolled(plan: Plan) -> Callable[..., Any] | None:
    """`Plan.make`, or None for a plan that must have its loops."""
    call, run, given = plan.call, plan.run, plan.given
    if not 0 < len(given) <= MAX_OPERANDS or (len(call.results) > 1 and not call.in_place):
        return None
    arguments = [f"x{i}._data" if isinstance(x, Spec) else f"x{i}" for i, x in enumerate(given)]
    for number, change in enumerate(plan.changes):
        arguments[change.operand] = f"convert{number}({arguments[change.operand]})"
    kernel, start, allocates = run, "kernel(", not call.in_place
    if isinstance(run, Quietly):
        kernel, allocates = run.make or run.fill, allocates and not run.make
        start = "quiet().run(kernel, " if call.op.may_warn else start
    arguments += [f"x{i}._data" for i in call.in_place] + ["out"] * allocates
    lines = [f"{start}{', '.join(arguments)})"]
    names = ", ".join(f"x{i}" for i in range(len(given)))
    if not call.in_place:
        lines = ["out = allocate()", lines[0]] if allocates else [f"out = {lines[0]}"]
        tests = [_TRACKED.format(i) for i, x in enumerate(given) if isinstance(x, Spec)]
        is_recorded = tests and call.op.differentiable and call.results[0].dtype in FLOATING
        recorded = f"({names},) if {' or '.join(tests)} else None" if is_recorded else "None"
        lines.append(f"return out, {recorded}")
    maker = _maker(names + ", _=None" * (len(given) == 1), len(plan.changes), "; ".join(lines))
    make: Callable[..., Any] = maker(kernel, plan.allocate, *[x.convert for x in plan.changes])
    return make


@functools.lru_cache(maxsize=256)
def _maker(parameters: str, changes: int, body: str) -> Any:
    converters = ", ".join(f"convert{i}" for i in range(changes))
    source = (
        f"def maker(kernel, allocate, {converters}):\n"
        f"    def make({parameters}): {body}\n"
        "    return make"
    )
    names = {"__name__": __name__, "quiet": quiet}
    exec(compile(source, f"{__file__}:make", "exec"), names)
    return names["maker"]
