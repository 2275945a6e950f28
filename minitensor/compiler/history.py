"""The autograd graph that a call leaves behind its results, and how a replay leaves the same.

A replay keeps the values that the graph's rules read, and could make every node again. For a single
result it makes one folded node instead, whose plain backward pass is recorded and replayed in turn.
Any other use of that node unfolds it, so all of autograd works as it does eagerly.
"""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from minitensor.autograd.saved import Missing
from minitensor.autograd.walk import Folded, walk
from minitensor.compiler.call_trace import CallTrace
from minitensor.compiler.program import Program, Run
from minitensor.compiler.python.purity import is_our_class, is_value
from minitensor.compiler.replay import Routine
from minitensor.compiler.settings import settings
from minitensor.compiler.steps import Buffer, Window
from minitensor.core import modes
from minitensor.core.graph import LEAF, Node, Version, attach, node_of, version_of
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import observer

_WHOLE_STEP = "compile the whole step, with its call of backward()"


class _Kept(NamedTuple):
    """A value that a rule reads."""

    number: int  # among the windows
    node: int | None


class _Copy(NamedTuple):
    """A node, with numbers for what it refers to. The nodes from outside are numbered first."""

    node: Node  # all else; it has no parents, and has saved nothing
    parents: list[int | None]
    saved: list[Any] | None
    results: list[_Kept | tuple[Any, ...]] | None


class _Values(NamedTuple):
    """What one replay has kept: for each window, an array and its count of writes."""

    arrays: list[Any]
    versions: list[Version]
    counts: list[int]


_NO_VALUES = _Values([], [], [])


class History:
    _outer: list[int | Node]  # the number of an argument, or a node that the guards hold to
    _outer_specs: list[Spec | None]
    _copies: list[_Copy]
    _windows: dict[Window, int]
    _roots: list[tuple[int, int]]  # a thing of the replay's, and its node
    _folded: Compiled | None
    _has_arguments: bool  # among the outer nodes
    _backwards: dict[Hashable, Routine]

    def __init__(self, trace: CallTrace, results: dict[Tensor, int], may_fold: bool) -> None:
        roots = {number: node for x, number in results.items() if (node := node_of(x))}
        if any(x._grad is not None for x in results):
            trace.refuse("returning a new tensor that has a grad", "return the grad beside it")
        parents = _graph_below(list(roots.values()), trace.start)
        nodes = sorted(parents, key=lambda node: node.order)
        numbers = {node: i for i, node in enumerate(nodes)}
        self._outer = [_source(trace, x) for x in nodes if x.order < trace.start]
        self._outer_specs = [x.spec for x in nodes[: len(self._outer)]]
        self._windows, self._backwards = {}, {}
        own = nodes[len(self._outer) :]
        self._copies = [self._copy(trace, node, parents[node], numbers) for node in own]
        self._roots = [(number, numbers[node]) for number, node in roots.items()]
        is_ours = all(is_our_class(type(node.op)) for node in own)
        may_fold = may_fold and not any(node.op is LEAF for node in own)  # the walk would skip it
        # A value from inside a vmap is its first sample's window, which no routine could take.
        may_fold = may_fold and not any(x.spec.batch for x in self._windows)
        is_spent = bool(own) and type(parents[own[-1]]) is _Spent
        folds = len(roots) == 1 and may_fold and (is_spent or (is_ours and bool(self._windows)))
        self._folded = Compiled(next(iter(roots.values())).name) if folds else None
        self._has_arguments = any(type(x) is int for x in self._outer)

    def __bool__(self) -> bool:
        return bool(self._roots)

    def buffers(self) -> list[Buffer]:
        return [window.buffer for window in self._windows]

    def attach(self, program: Program, run: Run, things: list[Any]) -> None:
        """Give a replay's results their histories."""
        outer: list[Any] = self._outer
        if self._has_arguments:
            outer = [node_of(things[x]) if type(x) is int else x for x in outer]
        values = _NO_VALUES
        if self._windows:
            versions = [program.version(run, x.buffer) for x in self._windows]
            arrays = [program.array(run[0], x) for x in self._windows]
            values = _Values(arrays, versions, [x.count for x in versions])
        if self._folded is not None:
            x = things[self._roots[0][0]]
            attach(x, node := Node(self._folded, x._spec, outer))
            node.saved = [self, values] if self._windows else None
            return
        nodes = self.nodes(outer, values)
        for thing, node_number in self._roots:
            attach(x := things[thing], node := nodes[node_number])
            if node.op is LEAF:
                node.holder, x._frozen = weakref.ref(x), node

    # From nodes to copies, and back

    def _copy(
        self, trace: CallTrace, node: Node, parents: Sequence[Any], numbers: dict[Node, int]
    ) -> _Copy:
        def kept(x: Tensor, its_node: Node | None) -> _Kept:
            number = self._windows.setdefault(trace.window(x), len(self._windows))
            return _Kept(number, numbers.get(its_node))  # type: ignore[arg-type]

        blank = Node(node.op, node.spec, (), (), node.plan)
        blank.scope, blank.width = node.scope, getattr(node, "width", 0)
        copy = _Copy(blank, [numbers.get(x) for x in parents], None, None)
        if node.saved is None or type(parents) is _Spent:
            blank.op = Compiled(node.name)
            return copy
        if node.hooks or (node.holder and node.op is not LEAF):
            trace.refuse("a hook or retain_grad that outlasts the call", _WHOLE_STEP)
        saved: list[Any] = []
        for item, parent in zip(node.saved, [*parents, *[None] * len(node.saved)]):  # noqa: B905
            if type(item) is tuple and item[0]._version.count == item[1]:
                item = kept(item[0], parent)
            elif type(item) is tuple:
                item = Missing(item[0]._spec, node.op.name, item[0]._version.writer)
            elif not (is_value(item) or isinstance(item, type | Spec)):
                trace.refuse(f"returning a history that has {node.name} in it", _WHOLE_STEP)
                item = None
            saved.append(item)
        results: list[_Kept | tuple[Any, ...]] = []
        for data, spec, version, count, reference in node.results or ():
            x = wrap(data, spec)
            x._version, stale = version, Version()
            stale.writer = version.writer
            is_intact = version.count == count
            results.append(kept(x, reference and reference()) if is_intact else (spec, stale))
        return copy._replace(saved=saved, results=results or None)

    def nodes(self, outer: list[Node], values: _Values, root: Node | None = None) -> list[Node]:
        """Make the graph. A `root` becomes its last node, and the rest go just before that."""
        nodes, windows = [*outer], list(self._windows)

        def operand(item: _Kept) -> tuple[Tensor, int]:
            x = wrap(values.arrays[item.number], windows[item.number].spec)
            x._version, count = values.versions[item.number], values.counts[item.number]
            if item.node is not None:
                x._node, x._tracked = nodes[item.node], True
                if item.node >= len(outer):
                    x._node.version = count
            return x, count

        def result(item: Any) -> tuple[Any, ...]:
            if type(item) is not _Kept:
                return None, *item, -1, None
            i = item.number
            reference = None if item.node is None else weakref.ref(nodes[item.node])
            return (
                values.arrays[i],
                windows[i].spec,
                values.versions[i],
                values.counts[i],
                reference,
            )

        for i, (like, parents, saved, _) in enumerate(self._copies, 1):
            is_root = root is not None and i == len(self._copies)
            node: Any = root if is_root else Node(like.op, like.spec, ())
            node.op, node.plan, node.scope, node.width = like.op, like.plan, like.scope, like.width
            node.parents = [None if x is None else nodes[x] for x in parents]
            node.saved = saved and [operand(x) if type(x) is _Kept else x for x in saved]
            if root is not None:
                node.order = root.order - 1 + i / len(self._copies)
            nodes.append(node)
        for node, copy in zip(nodes[len(outer) :], self._copies, strict=True):
            node.results = copy.results and [result(x) for x in copy.results]
        return nodes

    # The folded backward pass

    def gradients(self, grad: Tensor, values: _Values) -> Gradients:
        specs = [x.spec for x in self._windows]
        inputs = [grad, *map(wrap, values.arrays, specs)]
        key = grad._spec, settings()
        if (routine := self._backwards.get(key)) is not None and routine.replay is not None:
            shares: Gradients = routine(inputs)
            return shares

        def backward() -> Gradients:
            ends = [Node(LEAF, spec, ()) for spec in self._outer_specs]
            fresh = [version_of(x) for x in inputs[1:]]
            own = _Values([x._data for x in inputs[1:]], fresh, [0] * len(fresh))
            found = walk(
                [(self.nodes(ends, own)[-1], grad)], set(ends), retain=False, records=False
            )
            return [found.get(x) for x in ends]

        if routine is not None:
            return backward()
        routine = Routine(backward, inputs)
        first: Gradients = routine.first_result
        routine.first_result = None
        self._backwards = {**dict(list(self._backwards.items())[-3:]), key: routine}
        return first


class Compiled(Folded):
    """The history of a replay's one result."""

    last: str  # the op that made it

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.last

    def serves(self, node: Node, grad: Tensor) -> bool:
        if node.saved is None:
            return True
        values = node.saved[1]
        is_intact = [x.count for x in values.versions] == values.counts
        return is_intact and observer.get() is None and not modes.regions.get()

    def unfold(self, node: Node) -> None:
        if node.saved is not None:
            history, values = node.saved
            history.nodes(node.parents, values, node)

    def vjp(self, grad: Tensor, out: Tensor, history: History, values: _Values) -> Gradients:
        return history.gradients(grad, values)


def _graph_below(roots: list[Node], start: int) -> dict[Node, Sequence[Node | None]]:
    """Each node's parents, down to the nodes from before the call.

    A backward pass from a node that leads to a freed one will only raise an error. So such a root
    counts as freed itself, and all between it and the older nodes is left out.
    """
    parents: dict[Node, Sequence[Node | None]] = {}
    for root in roots:
        below = _ancestors(root, start)
        older = [x for x in below if x.order < start]
        parents |= dict.fromkeys(older, ())
        if any(x.saved is None and x.order >= start for x in below):
            parents[root] = _Spent(older)
        else:
            parents |= {x: x.parents for x in below if x.order >= start}
    return parents


class _Spent(list[Node]):
    """The parents of a node that counts as freed."""


def _ancestors(node: Node, start: int) -> list[Node]:
    found, seen = [node], {node}
    for each in found:
        for parent in each.parents if each.order >= start else ():
            if parent is not None and parent not in seen:
                seen.add(parent)
                found.append(parent)
    return found


def _source(trace: CallTrace, node: Node) -> int | Node:
    for number, x in enumerate(trace.arguments.tensors):
        if x._node is node:
            return number
    return node
