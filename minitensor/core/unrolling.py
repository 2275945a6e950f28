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

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitensor.core.dtypes import FLOATING
from minitensor.core.grad_mode import mode
from minitensor.core.graph import kept, node_of
from minitensor.core.op import Keep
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
    lines, count = [f"{start}{', '.join(arguments)})"], len(given)
    if not call.in_place:
        lines = ["out = allocate()", *lines] if allocates else [f"out = {lines[0]}"]
        lines, count = [*lines, *_recording(plan), "return out, None, None"], max(count, 3)
    maker = _maker(count, len(plan.changes), *lines)
    make: Callable[..., Any] = maker(kernel, plan.allocate, *[x.convert for x in plan.changes])
    return make


def _recording(plan: Plan) -> list[str]:
    """The lines that stand for the loops of `graph.record`."""
    op, given = plan.call.op, plan.given
    floating = [i for i, x in enumerate(given) if isinstance(x, Spec) and x.dtype in FLOATING]
    if not (floating and op.differentiable and plan.result.dtype in FLOATING):
        return []

    def saved(i: int) -> str:
        if not isinstance(given[i], Spec):
            return f"x{i}"
        if Keep.OPERANDS in op.keeps:
            return f"kept(x{i})"
        readers = [f"p{j}" for j in floating if j != i and Keep.OTHERS in op.keeps]
        return f"kept(x{i}) if {' or '.join(readers)} else x{i}._spec" if readers else f"x{i}._spec"

    parents = "".join(f"p{i}, " if i in floating else "None, " for i in range(len(given)))
    return [
        f"if ({' or '.join(map(_TRACKED.format, floating))}) and mode()[0]:",
        *[f"    p{i} = node_of(x{i})" for i in floating],
        f"    if {' or '.join(f'p{i}' for i in floating)}:",
        f"        return out, ({parents}), ({', '.join(map(saved, range(len(given))))},)",
    ]


def _names(prefix: str, count: int) -> str:
    return "".join(f"{prefix}{i}, " for i in range(count))


@functools.lru_cache(maxsize=256)
def _maker(parameters: int, changes: int, *lines: str) -> Any:
    body = "".join(f"        {line}\n" for line in lines)
    source = (
        f"def maker(kernel, allocate, {_names('convert', changes)}):\n"
        f"    def make({_names('x', parameters)}):\n{body}"
        "    return make"
    )
    names = {
        "__name__": __name__,
        "quiet": quiet,
        "mode": mode.get,
        "node_of": node_of,
        "kept": kept,
    }
    exec(compile(source, f"{__file__}:make", "exec"), names)
    return names["maker"]
