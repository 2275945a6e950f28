"""A plan as one function with no loops, which on small tensors would double an op's time.

For `x * 2`, where the number is wrapped and the kernel is compiled, it is:

    def make(x0, x1, x2):
        out = allocate()
        kernel(x0._data, convert0(x1), out)
        return out, (x0, x1) if x0._tracked and (x0._node or x0._base._tracked) else None

So it returns the result's array, and the operands too if any may have a history to record. It has
three parameters or more, as `apply` does. That of a plan in place has just the operands, and
returns nothing.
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
    body, count = f"{start}{', '.join(arguments)})", len(given)
    if not call.in_place:
        body = f"out = allocate(); {body}" if allocates else f"out = {body}"
        body, count = f"{body}; return out, {_to_record(plan)}", max(count, 3)
    maker = _maker(count, len(plan.changes), body)
    make: Callable[..., Any] = maker(kernel, plan.allocate, *[x.convert for x in plan.changes])
    return make


def _to_record(plan: Plan) -> str:
    tests = [_TRACKED.format(i) for i, x in enumerate(plan.given) if isinstance(x, Spec)]
    if not (tests and plan.call.op.differentiable and plan.result.dtype in FLOATING):
        return "None"
    return f"({_names('x', len(plan.given))}) if {' or '.join(tests)} else None"


def _names(prefix: str, count: int) -> str:
    return "".join(f"{prefix}{i}, " for i in range(count))


@functools.lru_cache(maxsize=256)
def _maker(parameters: int, changes: int, body: str) -> Any:
    source = (
        f"def maker(kernel, allocate, {_names('convert', changes)}):\n"
        f"    def make({_names('x', parameters)}): {body}\n"
        "    return make"
    )
    names = {"__name__": __name__, "quiet": quiet}
    exec(compile(source, f"{__file__}:make", "exec"), names)
    return names["maker"]
