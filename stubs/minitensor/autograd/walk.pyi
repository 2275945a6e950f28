# Made from the source by tools/make_stubs.py.
"""The backward walk: from the newest node to the oldest, each rule hands its parents a gradient."""

from collections.abc import Collection, Iterable
from typing import Any
from minitensor.autograd.parts import Parts
from minitensor.core.batches import Level
from minitensor.core.graph import Node
from minitensor.core.modes import Regions
from minitensor.core.op import Op
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.ops.reductions import Sum
from minitensor.ops.slices import Part

class Folded(Op):
    """A whole graph as one node, which serves only for a plain backward pass, all the way."""

    def serves(self, node: Node, grad: Tensor) -> bool:
        """Whether its rule can run now."""

    def unfold(self, node: Node) -> None:
        """Make the node the root of the graph that it stands for."""

class Pending:
    """The gradients that wait for their nodes' turn, summed as they arrive."""

    _sums: dict[Node, Any]
    queue: list[tuple[int, Node]]
    _private: set[Node]
    _parts: dict[Node, Parts]
    regions: Regions

    def __init__(self) -> None: ...
    def levels_to_sum(self, grad: Any, node: Node) -> list[Level]:
        """The vmaps whose samples all share a node, and that the walk has come into from outside.

        Inside a vmap, on the other hand, each sample has its own gradient of what they share.
        """

    def add(self, node: Node, grad: Tensor) -> None: ...
    def add_to_part(self, node: Node, part: Part, grad: Tensor) -> None: ...
    def add_to_result(self, node: Node, index: int, grad: Tensor) -> None: ...
    def pop(self) -> tuple[Node, Any]:
        """The newest node, all of whose children have therefore been visited, and its gradient."""

    def _start(self, node: Node, grad: Any) -> None: ...

def walk(
    roots: Iterable[tuple[Node, Tensor]],
    targets: Collection[Node] | None,
    *,
    retain: bool,
    records: bool,
    stops: bool = False,
    hooks: bool = True,
) -> dict[Node, Tensor]:
    """The gradients at `targets`, or if that is None, wherever a tensor waits for one.

    If it `stops`, the targets' own hooks and rules are left for another walk.
    """

def _visit(node: Node, grad: Any, parents: Any, pending: Pending) -> None: ...
def _left_after_totals(
    node: Node, grad: Any, operands: list[Any], parents: Any, pending: Pending
) -> list[Node | None]:
    """Serve the parents that a vmap's samples share, if that spares a gradient for each sample."""

def _fitted(name: str, grad: Tensor, node: Node, pending: Pending) -> Tensor:
    """A gradient like its operand: this undoes broadcasting, promotion, moves and sharing."""

@planned
def _undo_broadcast(name: str, shape: Shape, original: Shape) -> Sum: ...
def _hooked(node: Node, grad: Tensor) -> Tensor: ...
def shared(grad: Tensor) -> Tensor:
    """Mark a gradient as one that the user's code may hold too."""

def private(grad: Tensor) -> Tensor:
    """A gradient that shares memory with nothing: itself if it can be, and otherwise a copy.

    Only a tensor with a write counter might share. But a view has one too, and may be `_is_spare`.
    """

def _is_spare(grad: Tensor) -> bool:
    """Whether it is a rule's result in another shape, which nothing else has taken or recorded.

    A rule never returns what its op saved, so any other memory has come in as `shared`.
    """

def ancestors(roots: Iterable[Node], since: int = 0, ends: Collection[Node] = ()) -> list[Node]:
    """The roots and what they were computed from, oldest first, back to an order or to `ends`."""

def _leading_to(
    targets: Collection[Node], roots: list[Node], ends: Collection[Node]
) -> set[Node]: ...
