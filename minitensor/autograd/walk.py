"""The backward walk: from the newest node to the oldest, each rule hands its parents a gradient."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable
from typing import Any

import minitensor as mt
from minitensor.autograd.parts import Parts
from minitensor.autograd.saved import operands_of, release, results_of
from minitensor.core import dtypes
from minitensor.core.batches import Level, levels_of
from minitensor.core.dispatch import apply
from minitensor.core.errors import AutogradError
from minitensor.core.grad_mode import RECORDING, is_grad_enabled, mode
from minitensor.core.graph import LEAF, Node, Pick, version_of
from minitensor.core.modes import Regions, active, casting, full_precision, regions
from minitensor.core.op import Op
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.core.watching import observer
from minitensor.ops.families import cast
from minitensor.ops.reductions import Sum
from minitensor.ops.slices import Part


class Folded(Op):
    """A whole graph as one node, which serves only for a plain backward pass, all the way."""

    def serves(self, node: Node, grad: Tensor) -> bool:
        """Whether its rule can run now."""
        raise NotImplementedError

    def unfold(self, node: Node) -> None:
        """Make the node the root of the graph that it stands for."""
        raise NotImplementedError


class Pending:
    """The gradients that wait for their nodes' turn, summed as they arrive."""

    _sums: dict[Node, Any]  # for an op with several results, a dict by result
    queue: list[tuple[int, Node]]
    _private: set[Node]  # those whose sum nothing else refers to, so that it may grow in place
    _parts: dict[Node, Parts]  # from slices, summed apart
    regions: Regions  # that the walk began in

    def __init__(self) -> None:
        self._sums, self.queue, self._private, self._parts = {}, [], set(), {}
        self.regions = regions.get()

    def levels_to_sum(self, grad: Any, node: Node) -> list[Level]:
        """The vmaps whose samples all share a node, and that the walk has come into from outside.

        Inside a vmap, on the other hand, each sample has its own gradient of what they share.
        """
        own = levels_of(node.spec)
        return [x for x in levels_of(grad) if x not in own and x not in self.regions]

    def add(self, node: Node, grad: Tensor) -> None:
        total = self._sums.get(node)
        if total is None:
            if node not in self._parts:
                heapq.heappush(self.queue, (-node.order, node))
            self._sums[node] = grad
        elif node in self._private:
            total += grad
        else:  # in at least float32, so that many small shares do not stall
            self._sums[node] = cast(total, dtypes.compute_dtype(total._spec.dtype)) + grad
            if not is_grad_enabled():
                self._private.add(node)

    def add_to_part(self, node: Node, part: Part, grad: Tensor) -> None:
        if node not in self._parts:
            assert node.spec is not None
            self._parts[node] = Parts(node.spec)
            if node not in self._sums:
                self._start(node, None)
        self._parts[node].add(part, grad)

    def add_to_result(self, node: Node, index: int, grad: Tensor) -> None:
        if node not in self._sums:
            self._start(node, {})
        by_result = self._sums[node]
        by_result[index] = by_result[index] + grad if index in by_result else grad

    def pop(self) -> tuple[Node, Any]:
        """The newest node, all of whose children have therefore been visited, and its gradient."""
        node = heapq.heappop(self.queue)[1]
        if self._parts and node in self._parts:
            whole = self._parts.pop(node).total()
            self._sums[node] = whole if self._sums[node] is None else whole + self._sums[node]
        total = self._sums.pop(node)
        if node.spec is not None and total._spec.dtype is not node.spec.dtype:
            total = cast(total, node.spec.dtype)
        return node, total

    def _start(self, node: Node, grad: Any) -> None:
        heapq.heappush(self.queue, (-node.order, node))
        self._sums[node] = grad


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
    if active and casting():  # a rule runs in the dtypes that its op ran in
        with full_precision:
            return walk(roots, targets, retain=retain, records=records, stops=stops, hooks=hooks)
    roots, ends = list(roots), targets if stops and targets else ()
    useful = None if targets is None else _leading_to(targets, [node for node, _ in roots], ends)
    pending, found, watching, before = Pending(), {}, observer.get(), mode.get()
    try:
        mode.set(RECORDING[bool(records)])
        for node, grad in roots:
            pending.add(node, grad)
        while pending.queue:
            node, grad = pending.pop()
            if ends and node in ends:
                found[node] = grad
                continue
            if node.hooks and hooks:
                grad = _hooked(node, grad)
            if node.holder is not None if targets is None else node in targets:
                found[node] = grad
            if node.op is LEAF:
                continue
            if (
                node.plan is None
                and isinstance(node.op, Folded)
                and (retain or records or grad._spec.batch or not node.op.serves(node, grad))
            ):
                node.op.unfold(node)
            parents = node.parents
            if useful is not None:
                parents = [parent if parent in useful else None for parent in parents]
            if any(parents):
                if watching:
                    watching.visit(node)
                _visit(node, grad, parents, pending)
                if not retain:
                    release(node)
    finally:
        mode.set(before)
        if active:  # the walk may have gone back into a vmap
            regions.set(pending.regions)
    if watching:
        watching.visit(None)
    return found


def _visit(node: Node, grad: Any, parents: Any, pending: Pending) -> None:
    op = node.op
    if type(op) is Pick:
        pending.add_to_result(parents[0], op.index, grad)
        return
    if node.plan is None and isinstance(op, Part):  # the first test is much the quicker
        if grad._spec.size == parents[0].spec.size and op.keeps_order():  # as x[None] does
            pending.add(parents[0], grad.reshape(parents[0].spec.shape))
        else:
            pending.add_to_part(parents[0], op, grad)
        return
    operands, out = operands_of(node), results_of(node)
    if node.spec is None:
        grad = tuple(map(grad.get, range(node.width)))
    if active and regions.get() is not pending.regions:
        parents = _left_after_totals(node, grad, operands, parents, pending)
        if not any(parents):
            return
    for parent, share in zip(parents, op.vjp(grad, out, *operands), strict=True):
        if parent is not None and share is not None:
            share = share() if callable(share) else share
            fits = share._spec is parent.spec
            pending.add(parent, share if fits else _fitted(op.name, share, parent, pending))


def _left_after_totals(
    node: Node, grad: Any, operands: list[Any], parents: Any, pending: Pending
) -> list[Node | None]:
    """Serve the parents that a vmap's samples share, if that spares a gradient for each sample."""
    left = list(parents)
    for index, parent in enumerate(parents):
        levels = [] if parent is None else pending.levels_to_sum(grad, parent)
        total = levels[-1].total_share(node, operands, index, grad) if levels else None
        if total is not None:
            pending.add(parent, _fitted(node.op.name, total, parent, pending))
            left[index] = None
    return left


def _fitted(name: str, grad: Tensor, node: Node, pending: Pending) -> Tensor:
    """A gradient like its operand: this undoes broadcasting, promotion, moves and sharing."""
    shape, spec = grad._spec.shape, node.spec
    assert spec is not None
    if shape != spec.shape:
        grad = apply(_undo_broadcast(name, shape, spec.shape), grad)
        grad = grad if grad._spec.shape == spec.shape else mt.reshape(grad, spec.shape)
    if grad._spec.batch:
        for level in pending.levels_to_sum(grad, node):
            grad = apply(Sum((0,), False), level.stack(grad))
    if grad._spec.device is not spec.device:
        grad = grad.to(spec.device)
    if grad._spec.dtype is spec.dtype:
        return grad
    drops_imaginary = grad.dtype in dtypes.COMPLEX and spec.dtype not in dtypes.COMPLEX
    return cast(mt.real(grad) if drops_imaginary else grad, spec.dtype)


@planned
def _undo_broadcast(name: str, shape: Shape, original: Shape) -> Sum:
    if not broadcasts_to(original, shape):
        raise AutogradError(f"{name}: got a gradient of shape {shape} for an input of {original}")
    extra = len(shape) - len(original)
    stretched = [axis for axis, n in enumerate(original, extra) if n != shape[axis]]
    return Sum((*range(extra), *stretched), not extra)


def _hooked(node: Node, grad: Tensor) -> Tensor:
    for hook in list((node.hooks or {}).values()):
        grad = shared(grad.clone())  # other nodes may be waiting with the same tensor
        new = hook(grad)
        if new is not None:
            if not isinstance(new, Tensor) or (new.shape, new.dtype) != (grad.shape, grad.dtype):
                raise AutogradError(
                    f"a hook must return None or a {grad._spec} tensor, got {new!r:.80}"
                )
            grad = shared(new)
    return grad


def shared(grad: Tensor) -> Tensor:
    """Mark a gradient as one that the user's code may hold too."""
    version_of(grad).shared = True
    return grad


def private(grad: Tensor) -> Tensor:
    """A gradient that shares memory with nothing: itself if it can be, and otherwise a copy.

    Only a tensor with a write counter might share. But a view has one too, and may be `_is_spare`.
    """
    if grad._version is None:
        return shared(grad)
    return shared(grad.detach() if _is_spare(grad) else grad.clone())


def _is_spare(grad: Tensor) -> bool:
    """Whether it is a rule's result in another shape, which nothing else has taken or recorded.

    A rule never returns what its op saved, so any other memory has come in as `shared`.
    """
    base, spec = grad._base, grad._spec
    if base is None or version_of(grad).shared or is_grad_enabled() or spec.batch:
        return False
    return spec.contiguous and spec.size == base._spec.size and grad._data.flags.writeable


def ancestors(roots: Iterable[Node], since: int = 0, ends: Collection[Node] = ()) -> list[Node]:
    """The roots and what they were computed from, oldest first, back to an order or to `ends`."""
    seen = set(roots)
    stack = list(seen)
    while stack:
        node = stack.pop()
        if node in ends:
            continue
        if isinstance(node.op, Folded):
            node.op.unfold(node)
        for parent in node.parents:
            if parent is not None and parent not in seen and parent.order >= since:
                seen.add(parent)
                stack.append(parent)
    return sorted(seen, key=lambda node: node.order)


def _leading_to(targets: Collection[Node], roots: list[Node], ends: Collection[Node]) -> set[Node]:
    useful = set(targets)
    for node in ancestors(roots, min([node.order for node in targets], default=0), ends):
        if not useful.isdisjoint(node.parents):
            useful.add(node)
    return useful
