# Made from the source by tools/make_stubs.py.
"""One call of `vmap`: how an op runs for all its samples, and how gradients enter and leave.

Autograd records the ops on samples, as it would without `vmap`; the ops on whole batches that
carry them out are not recorded. So a gradient rule is itself batched when it runs.
"""

from collections.abc import Callable, Sequence
from typing import Any
from minitensor.batching.rules import Operand
from minitensor.core.batches import Level
from minitensor.core.graph import Node
from minitensor.core.op import Gradients, Op
from minitensor.core.plan import Plan
from minitensor.core.tensor import Tensor

class Stack(Op):
    """The way out of a level."""

    level: Level

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...
    def __repr__(self) -> str: ...

class Unstack(Op):
    """The way into a level."""

    level: Level

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...
    def __repr__(self) -> str: ...

class Mapping(Level):
    def stack(self, x: Tensor) -> Tensor: ...
    def unstack(self, x: Tensor) -> Tensor: ...
    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        """Each sample gets the next numbers of the stream, as it would in a loop."""

    def apply(self, plan: Plan, operands: Sequence[Any]) -> tuple[Tensor, ...]: ...
    def total_share(self, node: Node, operands: list[Any], index: int, grad: Any) -> Tensor | None:
        """A weight's gradient is that of the op on the whole batch, so no sample's is formed.

        These ops are linear in such an operand, so zeros serve in its place.
        """

    def _operand(self, x: Any, joined: Callable[[Tensor, Level], Tensor]) -> Operand: ...
    def _run(self, plan: Plan, given: list[Operand]) -> Sequence[Tensor]:
        """The results for the whole batch: by the op's rule, or else a sample at a time."""

    def _loop(self, op: Op, in_place: tuple[int, ...], given: list[Operand]) -> list[Tensor]: ...

def _recorded(op: Op, x: Tensor, out: Tensor) -> Tensor: ...
def _apart(x: Operand, target: Tensor) -> Operand:
    """An operand that a write cannot change. Its caller has compared only the first samples."""
