"""The autograd graph: nodes, and how ops and writes are recorded in it.

Each tensor that requires grad has a node, which stands for the tensor's value at one moment. A
write gives the tensor a new node, and the old one lives on in the graphs that used it.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import minitensor as mt
from minitensor.core.dtypes import FLOATING, Kind
from minitensor.core.errors import AutogradError
from minitensor.core.modes import active, regions
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.spec import Spec
from minitensor.core.watching import Scope, scope

if TYPE_CHECKING:
    from minitensor.core.plan import Plan
    from minitensor.core.tensor import Tensor
    from minitensor.core.value import Value

_scope = scope.get
next_order: Callable[[], int] = itertools.count().__next__


class Version:
    """The count of writes to one storage, shared by all the tensors over it."""

    count: int = 0
    writer: str = ""  # the op that wrote last
    # Whether it is a NumPy operand's, which may be written to uncounted. A rule then gets a copy.
    borrowed: bool = False
    shared: bool = False  # whether, as a gradient, the user's code may hold it too
    regions: Sequence[int] = ()  # the orders of those in which it was allocated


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
    )  # fmt: skip

    op: Op
    spec: Spec | None  # None for an op with several results, each of which has a Pick node
    width: int  # in that case, how many
    parents: Sequence[Node | None]
    order: int  # parents come before their children
    version: int  # of the tensor's storage when the node was made
    plan: Plan | None
    scope: Scope  # the modules that were running
    # For each operand: (tensor, version) if it is kept, else its spec, or the scalar itself.
    # None once a backward pass has freed them.
    saved: Sequence[Any] | None
    results: (
        Sequence[tuple[Any, Spec, Version, int, Any]] | None
    )  # the last is a weakref to its node
    hooks: dict[int, Callable[[Tensor], Tensor | None]] | None
    holder: weakref.ref[Tensor] | None  # the tensor whose `.grad` takes this node's gradient

    def __init__(
        self,
        op: Op,
        spec: Spec | None,
        parents: Sequence[Node | None],
        saved: Sequence[Any] = (),
        plan: Plan | None = None,
    ) -> None:
        self.op = op
        self.spec = spec
        self.parents = parents
        self.saved = saved
        self.order = next_order()
        self.version = 0
        self.plan = plan
        self.scope = _scope()
        self.results = self.hooks = self.holder = None

    @property
    def name(self) -> str:
        """The name of the op that made the tensor."""
        source = self.parents[0] if isinstance(self.op, Pick) else None
        return (source or self).op.name

    def __repr__(self) -> str:
        return f"<gradient of {self.op!r}>"


class Leaf(Op):
    """The start of a history: a tensor that was marked as requiring grad."""


LEAF: Leaf = Leaf()


class Pick(Op):
    """One result of an op that has several."""

    index: int


class Lost(Op):
    """The history of a tensor that was changed behind autograd's back."""

    made_by: str
    written_by: str

    def vjp(self, grad: Tensor, out: Tensor) -> Gradients:
        raise AutogradError(
            f"the result of {self.made_by} was changed by {self.written_by} under no_grad or "
            "through detach(), so its gradient would be wrong; write to a clone() instead"
        )


def version_of(x: Value) -> Version:
    """The tensor's write counter. Most tensors never need one, so it is made on demand."""
    version = x._version
    if version is None:
        version = x._version = Version()
        if active:
            version.regions = [own.order for own in regions.get() if id(x) in own.tensors]
    return version


def attach(x: Value, node: Node | None) -> None:
    """Make `node` the history of the tensor's present values."""
    x._node = node
    x._tracked = node is not None or x._base is not None
    if node is not None and x._version is not None:
        node.version = x._version.count


def replace(x: Value, node: Node | None) -> None:
    """Give a tensor a new history after a write. A `retain_grad` moves along with it."""
    if node is not None and x._node is not None:
        node.holder, x._node.holder = x._node.holder, None
    attach(x, node)


def node_of(x: Value) -> Node | None:
    """The tensor's node, brought up to date with writes made through other tensors."""
    base, node = x._base, x._node
    if base is None:
        if node is None or node.op is LEAF:
            return node
    elif base._version is not x._version:
        x._base = None  # the base has moved to other memory, as in Module.to
        attach(x, node)
    else:
        source = node_of(base)
        if source is not x._base_node:
            x._base_node = source
            window = mt.ops.windows.Window.of(x, base)
            replace(x, source and Node(window, x._spec, [source], [base._spec]))
        return x._node
    version = x._version
    if version is not None and node is not None and node.version != version.count:
        # The parent is there only so that `autograd.grad` finds its way here, and is refused.
        lost = node.op if isinstance(node.op, Lost) else Lost(node.name, version.writer)
        node = Node(lost, x._spec, [node])
        replace(x, node)
    return node


def record(op: Op, operands: Sequence[Any], results: Sequence[Tensor], plan: Plan | None) -> None:
    """Give an op's results their history, if any operand has one."""
    parents, wanted = [], 0
    for x in operands:
        parent = None
        if getattr(x, "_tracked", False):
            parent = x._node
            # With no write counter, it is no view and has not been written to.
            if x._version is not None and (x._base is not None or parent.op is not LEAF):
                parent = node_of(x)
            if parent is not None:
                wanted += 1
        parents.append(parent)
    if not wanted or not op.differentiable:
        return
    keeps = op.keeps._value_
    if not keeps & _READS_OPERANDS and plan is not None and not plan.changes:
        saved: Sequence[Any] = plan.given
    else:
        every = keeps & _OPERANDS or (keeps & _OTHERS and wanted > 1)
        saved = _saved(operands, parents, every, keeps & _OTHERS)
    if op.byproducts:
        extra, results = results[-op.byproducts :], results[: -op.byproducts]
        saved = [*saved, *_saved(extra, (), True, False)]
    out = results[0]
    node = Node(op, out._spec, parents, saved, plan)
    if len(results) > 1:
        _fan_out(node, results)
    elif out._spec.dtype._kind < _REAL:
        return
    elif out._version is None:
        out._node, out._tracked = node, True
    else:
        attach(out, node)
    if keeps & _RESULT:
        node.results = [*map(kept_result, results)]


def kept(x: Tensor) -> tuple[Tensor, int]:
    """An operand as a node saves it: with the count of writes so far."""
    version = x._version or version_of(x)
    if version.borrowed:
        version = version_of(x := x.clone())
    return x, version.count


def kept_result(x: Tensor) -> tuple[Any, Spec, Version, int, Any]:
    """Holding a result itself would be a cycle, and its memory would wait for the collector."""
    version = x._version or version_of(x)
    return x._data, x._spec, version, version.count, x._node and weakref.ref(x._node)


def _saved(
    operands: Sequence[Any], parents: Sequence[Node | None], every: object, constant: object
) -> list[Any]:
    """The values of `every` operand, or of those that are `constant`; of the rest, the specs."""
    saved: list[Any] = []
    for x in operands:
        spec = getattr(x, "_spec", None)
        if spec is not None and (every or (constant and parents[len(saved)] is None)):
            saved.append(kept(x))
        else:
            saved.append(spec or x)
    return saved


def _fan_out(node: Node, results: Sequence[Tensor]) -> None:
    """Give each floating result of one op a node of its own."""
    node.spec, node.width = None, len(results)
    for index, out in enumerate(results):
        if out._spec.dtype in FLOATING:
            attach(out, Node(Pick(index), out._spec, [node]))


_OPERANDS, _RESULT, _OTHERS = Keep.OPERANDS.value, Keep.RESULT.value, Keep.OTHERS.value
_READS_OPERANDS = _OPERANDS | _OTHERS
_REAL = Kind.REAL
