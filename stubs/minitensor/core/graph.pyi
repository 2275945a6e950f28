# Made from the source by tools/make_stubs.py.
"""The autograd graph: nodes, and how ops and writes are recorded in it.

Each tensor that requires grad has a node, which stands for the tensor's value at one moment. A
write gives the tensor a new node, and the old one lives on in the graphs that used it.
"""

import weakref
from collections.abc import Callable, Sequence
from typing import Any
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Spec
from minitensor.core.watching import Scope
from minitensor.core.plan import Plan
from minitensor.core.tensor import Tensor
from minitensor.core.value import Value

next_order: Callable[[], int] = ...

class Version:
    """The count of writes to one storage, shared by all the tensors over it."""

    count: int = ...
    writer: str = ...
    borrowed: bool = ...
    shared: bool = ...
    regions: Sequence[int] = ...

class Node:
    """One step of a tensor's history."""

    __slots__ = (
        "__weakref__",
        "holder",
        "hooks",
        "op",
        "order",
        "parents",
        "plan",
        "results",
        "saved",
        "scope",
        "spec",
        "version",
        "width",
    )
    op: Op
    spec: Spec | None
    width: int
    parents: Sequence[Node | None]
    order: int
    version: int
    plan: Plan | None
    scope: Scope
    saved: Sequence[Any] | None
    results: Sequence[tuple[Any, Spec, Version, int, Any]] | None
    hooks: dict[int, Callable[[Tensor], Tensor | None]] | None
    holder: weakref.ref[Tensor] | None

    def __init__(
        self,
        op: Op,
        spec: Spec | None,
        parents: Sequence[Node | None],
        saved: Sequence[Any] = (),
        plan: Plan | None = None,
    ) -> None: ...
    @property
    def name(self) -> str:
        """The name of the op that made the tensor."""

    def __repr__(self) -> str: ...

class Leaf(Op):
    """The start of a history: a tensor that was marked as requiring grad."""

LEAF: Leaf = ...

class Pick(Op):
    """One result of an op that has several."""

    index: int

class Lost(Op):
    """The history of a tensor that was changed behind autograd's back."""

    made_by: str
    written_by: str

    def vjp(self, grad: Tensor, out: Tensor) -> Gradients: ...

def version_of(x: Value) -> Version:
    """The tensor's write counter. Most tensors never need one, so it is made on demand."""

def attach(x: Value, node: Node | None) -> None:
    """Make `node` the history of the tensor's present values."""

def replace(x: Value, node: Node | None) -> None:
    """Give a tensor a new history after a write. A `retain_grad` moves along with it."""

def node_of(x: Value) -> Node | None:
    """The tensor's node, brought up to date with writes made through other tensors."""

def record(op: Op, operands: Sequence[Any], results: Sequence[Tensor], plan: Plan | None) -> None:
    """Give an op's results their history, if any operand has one."""

def kept(x: Tensor) -> tuple[Tensor, int]:
    """An operand as a node saves it: with the count of writes so far."""

def kept_result(x: Tensor) -> tuple[Any, Spec, Version, int, Any]:
    """Holding a result itself would be a cycle, and its memory would wait for the collector."""

def _saved(
    operands: Sequence[Any], parents: Sequence[Node | None], every: object, constant: object
) -> list[Any]:
    """The values of `every` operand, or of those that are `constant`; of the rest, the specs."""

def _fan_out(node: Node, results: Sequence[Tensor]) -> None:
    """Give each floating result of one op a node of its own."""
