"""Going through an op's gradient rule with no values, to learn which kernels it will need.

That is done only while the op's own kernel compiles, so that theirs can compile beside it.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Sequence
from typing import Any

import minitensor as mt
from minitensor.core import loading
from minitensor.core.batches import outline_for
from minitensor.core.devices import CPU
from minitensor.core.graph import record
from minitensor.core.memory import allocator
from minitensor.core.op import Op
from minitensor.core.plan import Described, Plan, plan_for
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import Observer, observer


class _Idle(Observer):
    def run(self, *arguments: Any) -> None:
        """Nothing runs, so no result's memory is ever touched."""

    def opaque(self, what: str) -> None:
        raise loading.NotCompiled  # the rule asks for a value


def plan_ahead(op: Op, given: Sequence[Described], operands: Sequence[Any]) -> Plan:
    """`plan_for`. If that has to compile, the gradient's kernels may be compiled meanwhile."""
    before = loading.foresight.set(lambda: _rehearse(op, operands))
    try:
        return plan_for(op, given)
    finally:
        loading.foresight.reset(before)


def _rehearse(op: Op, operands: Sequence[Any]) -> None:
    """Nothing can tell that this has happened: it has modes of its own, and runs no user's rule."""
    wanted = [isinstance(x, Tensor) and x.requires_grad for x in operands]
    is_ours = type(op).__module__.startswith("minitensor.ops.")
    on_cpu = all(x.device is CPU for x in operands if isinstance(x, Tensor))
    if any(wanted) and is_ours and on_cpu and op.differentiable and mt.is_grad_enabled():
        with contextlib.suppress(Exception):
            contextvars.Context().run(_backward, op, operands, wanted)


def _backward(op: Op, operands: Sequence[Any], wanted: list[bool]) -> None:
    observer.set(_Idle())
    loading.is_rehearsal.set(True)
    given = [wrap(x._data, x._spec) if isinstance(x, Tensor) else x for x in operands]
    leaves = [x.requires_grad_() for x, wants in zip(given, wanted, strict=True) if wants]
    outline = outline_for(op, [getattr(x, "_spec", type(x)) for x in given], ())
    results = [_empty(x) for x in outline.call.results]
    record(op, given, results, None)
    grad = _empty(results[0]._spec)
    for leaf in leaves:  # apart, since each ends at the first kernel that is missing
        with contextlib.suppress(loading.NotCompiled):
            mt.autograd.grad(results[0], leaf, grad, retain_graph=True, allow_unused=True)


def _empty(spec: Spec) -> Tensor:
    return wrap(allocator(spec)(), spec)
