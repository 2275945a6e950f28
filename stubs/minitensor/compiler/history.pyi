# Made from the source by tools/make_stubs.py.
"""The autograd graph that a call leaves behind its results, and how a replay leaves the same.

A replay keeps the values that the graph's rules read, and could make every node again. For a single
result it makes one folded node instead, whose plain backward pass is recorded and replayed in turn.
Any other use of that node unfolds it, so all of autograd works as it does eagerly.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple
from minitensor.autograd.walk import Folded
from minitensor.compiler.call_trace import CallTrace
from minitensor.compiler.program import Program, Run
from minitensor.compiler.replay import Routine
from minitensor.compiler.steps import Buffer, Window
from minitensor.core.graph import Node, Version
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor

class _Kept(NamedTuple):
    """A value that a rule reads."""

    number: int
    node: int | None

class _Copy(NamedTuple):
    """A node, with numbers for what it refers to. The nodes from outside are numbered first."""

    node: Node
    parents: list[int | None]
    saved: list[Any] | None
    results: list[_Kept | tuple[Any, ...]] | None

class _Values(NamedTuple):
    """What one replay has kept: for each window, an array and its count of writes."""

    arrays: list[Any]
    versions: list[Version]
    counts: list[int]

class History:
    _outer: list[int | Node]
    _outer_specs: list[Spec | None]
    _copies: list[_Copy]
    _windows: dict[Window, int]
    _roots: list[tuple[int, int]]
    _folded: Compiled | None
    _has_arguments: bool
    _backwards: dict[Hashable, Routine]

    def __init__(self, trace: CallTrace, results: dict[Tensor, int], may_fold: bool) -> None: ...
    def __bool__(self) -> bool: ...
    def buffers(self) -> list[Buffer]: ...
    def attach(self, program: Program, run: Run, things: list[Any]) -> None:
        """Give a replay's results their histories."""

    def _copy(
        self, trace: CallTrace, node: Node, parents: Sequence[Any], numbers: dict[Node, int]
    ) -> _Copy: ...
    def nodes(self, outer: list[Node], values: _Values, root: Node | None = None) -> list[Node]:
        """Make the graph. A `root` becomes its last node, and the rest go just before that."""

    def gradients(self, grad: Tensor, values: _Values) -> Gradients: ...

class Compiled(Folded):
    """The history of a replay's one result."""

    last: str

    @property
    def name(self) -> str:  # type: ignore[override]
        ...
    def serves(self, node: Node, grad: Tensor) -> bool: ...
    def unfold(self, node: Node) -> None: ...
    def vjp(self, grad: Tensor, out: Tensor, history: History, values: _Values) -> Gradients: ...

def _graph_below(roots: list[Node], start: int) -> dict[Node, Sequence[Node | None]]:
    """Each node's parents, down to the nodes from before the call.

    A backward pass from a node that leads to a freed one will only raise an error. So such a root
    counts as freed itself, and all between it and the older nodes is left out.
    """

class _Spent(list[Node]):
    """The parents of a node that counts as freed."""

def _ancestors(node: Node, start: int) -> list[Node]: ...
def _source(trace: CallTrace, node: Node) -> int | Node: ...
