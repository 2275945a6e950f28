# Made from the source by tools/make_stubs.py.
"""Forward mode: a tangent for each node of a recorded call, from the oldest to the newest.

No op needs a rule for it. A gradient rule is a linear map, and its transpose is the map that
carries tangents forwards.
"""

from collections.abc import Sequence
from typing import TypeAlias
from minitensor.core import modes
from minitensor.core.graph import Node
from minitensor.core.op import Op
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor

Tangents: TypeAlias = dict[Node, Tensor]

class Forward(modes.Region):
    """The call that `jvp` records. It needs the whole history, so nothing in it is checkpointed."""

def push(known: Tangents, ends: Sequence[Node]) -> Tangents:
    """The tangents of some nodes, from those of others. A node that has none is left out."""

def _through(node: Node, results: list[Node], incoming: Tangents) -> Tangents: ...
def _diagonal(node: Node, incoming: Tangents) -> Tangents:
    """A real elementwise op's rule multiplies by a slope, so it is its own transpose."""

def _transposed(results: list[Node], incoming: Tangents, *, trusted: bool) -> Tangents | None:
    """The gradient of the rule's own results. None if a user's rule has no history to show."""

def _value_by_value(result: Node, incoming: Tangents) -> Tensor:
    """Each value of the tangent is the product of its gradient with the operands' tangents."""

def _is_built_in(op: Op) -> bool: ...
def _spec(node: Node) -> Spec: ...
def _zeros(spec: Spec) -> Tensor: ...
def _like(x: Tensor, spec: Spec) -> Tensor: ...
