# Made from the source by tools/make_stubs.py.
"""Going through an op's gradient rule with no values, to learn which kernels it will need.

That is done only while the op's own kernel compiles, so that theirs can compile beside it.
"""

from collections.abc import Sequence
from typing import Any
from minitensor.core.op import Op
from minitensor.core.plan import Described, Plan
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Observer

class _Idle(Observer):
    def run(self, *arguments: Any) -> None:
        """Nothing runs, so no result's memory is ever touched."""

    def opaque(self, what: str) -> None: ...

def plan_ahead(op: Op, given: Sequence[Described], operands: Sequence[Any]) -> Plan:
    """`plan_for`. If that has to compile, the gradient's kernels may be compiled meanwhile."""

def _rehearse(op: Op, operands: Sequence[Any]) -> None:
    """Nothing can tell that this has happened: it has modes of its own, and runs no user's rule."""

def _backward(op: Op, operands: Sequence[Any], wanted: list[bool]) -> None: ...
def _empty(spec: Spec) -> Tensor: ...
