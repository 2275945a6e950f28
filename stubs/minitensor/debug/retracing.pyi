# Made from the source by tools/make_stubs.py.
"""Finding the values in a graph again, for its picture.

A node keeps only what its gradient rule reads. The other values are worked out from those, by
running the small ops once more.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from minitensor.core.graph import Node
from minitensor.core.tensor import Tensor

LARGEST: int = ...

class Constant(NamedTuple):
    """An operand that has no history."""

    form: str
    value: Any
    is_derived: bool = ...

def values_in(nodes: Sequence[Node], at_hand: Iterable[Tensor]) -> dict[Node, Tensor]:
    """The value of each node for which it can be found. Parents come first in `nodes`."""

def constants_of(node: Node, known: dict[Node, Tensor]) -> dict[int, Constant]:
    """An op's operands that have no history, by position."""

def _is_past(node: Node) -> bool:
    """Whether `backward` or a write has come since the op, so that the weights may be others."""

def _differ(a: Tensor, b: Tensor) -> bool: ...
def _saved(node: Node) -> list[Any]:
    """Each operand as it was kept, or None."""

def _run_again(node: Node, known: dict[Node, Tensor]) -> Tensor | None: ...
def _term(node: Node, index: int, known: dict[Node, Tensor]) -> complex | None:
    """The 0-d constant of a sum or a difference, which keeps neither of its operands."""
