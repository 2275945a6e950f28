"""Forward mode: a tangent for each node of a recorded call, from the oldest to the newest.

No op needs a rule for it. A gradient rule is a linear map, and its transpose is the map that
carries tangents forwards.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import minitensor as mt
from minitensor.autograd.function import Custom
from minitensor.autograd.saved import operands_of, results_of
from minitensor.autograd.walk import ancestors, walk
from minitensor.core import dtypes, modes
from minitensor.core.batches import levels_of
from minitensor.core.dispatch import view
from minitensor.core.errors import AutogradError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import Node, Pick, node_of
from minitensor.core.op import Elementwise, Op, View
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.views import Reshape

Tangents: TypeAlias = dict[Node, Tensor]


class Forward(modes.Region):
    """The call that `jvp` records. It needs the whole history, so nothing in it is checkpointed."""


def push(known: Tangents, ends: Sequence[Node]) -> Tangents:
    """The tangents of some nodes, from those of others. A node that has none is left out."""
    tangents, regions = dict(known), modes.regions.get()
    nodes = ancestors(ends, since=min([node.order for node in known], default=0))
    picks: dict[Node | None, list[Node]] = {}
    for node in nodes:
        if type(node.op) is Pick:
            picks.setdefault(node.parents[0], []).append(node)
    for node in nodes:
        incoming = {x: tangents[x] for x in node.parents if x is not None and x in tangents}
        if incoming and node not in known:
            results = picks.get(node, [node])
            # In each vmap that the op ran in, a shared operand has an effect on each sample.
            ended = [x for x in levels_of(*map(_spec, results)) if x not in regions]
            with modes.inside(*regions, *ended):
                found = _through(node, results, incoming)
            tangents.update({x: _like(tangent, _spec(x)) for x, tangent in found.items()})
    return tangents


def _through(node: Node, results: list[Node], incoming: Tangents) -> Tangents:
    op = node.op
    if isinstance(op, View):
        (tangent,) = incoming.values()
        return {node: tangent.reshape(op.shape) if isinstance(op, Reshape) else view(op, tangent)}
    is_real = not any(_spec(x).dtype in dtypes.COMPLEX for x in (*results, *incoming))
    if isinstance(op, Elementwise) and is_real and node.plan is not None and results == [node]:
        return _diagonal(node, incoming)
    if isinstance(op, Custom) and hasattr(op.function, "jvp"):
        given = op.jvp(operands_of(node)[0], [incoming.get(x) for x in node.parents[1:]])  # type: ignore[arg-type]
        return {x: t for x in results if (t := given[x.op.index]) is not None}  # type: ignore[attr-defined]
    if _is_built_in(op):
        return _transposed(results, incoming, trusted=True) or {}
    try:
        found = _transposed(results, incoming, trusted=False)
    except AutogradError:  # if the rule itself is at fault, it is about to say so again
        found = None
    if found is not None:
        return found
    with modes.remark(f"jvp: the rule of {op.name} has no derivative, so it runs for each value"):
        return {x: _value_by_value(x, incoming) for x in results}


def _diagonal(node: Node, incoming: Tangents) -> Tangents:
    """A real elementwise op's rule multiplies by a slope, so it is its own transpose."""
    operands, out, terms = operands_of(node), results_of(node), []
    spec = _spec(node)
    for index, parent in enumerate(node.parents):
        if parent in incoming:
            share = node.op.vjp(_like(incoming[parent], spec), out, *operands)[index]
            if share is not None:
                terms.append((share if isinstance(share, Tensor) else share()).real)
    return {node: sum(terms[1:], terms[0])} if terms else {}


def _transposed(results: list[Node], incoming: Tangents, *, trusted: bool) -> Tangents | None:
    """The gradient of the rule's own results. None if a user's rule has no history to show."""
    seeds = {x: _zeros(_spec(x)).requires_grad_() for x in results}
    shares = walk(seeds.items(), incoming, retain=True, records=True, stops=True, hooks=False)
    leaves = {seed._history("jvp"): x for x, seed in seeds.items()}
    roots = [(node, incoming[x]) for x, share in shares.items() if (node := node_of(share))]
    if not trusted:
        since = min(leaf.order for leaf in leaves)
        linear = [not leaves.keys().isdisjoint(ancestors([x], since)) for x, _ in roots]
        if sum(linear) < len(shares):
            return None
    found = walk(roots, leaves, retain=True, records=is_grad_enabled(), stops=True)
    return {leaves[leaf]: tangent for leaf, tangent in found.items()}


def _value_by_value(result: Node, incoming: Tangents) -> Tensor:
    """Each value of the tangent is the product of its gradient with the operands' tangents."""
    spec, parts = _spec(result), []
    for unit in (1, 1j) if spec.dtype in dtypes.COMPLEX else (1,):
        values = []
        for position in range(spec.size):
            seed = _zeros(spec)
            seed.reshape(-1)[position] = unit
            roots, records = [(result, seed)], is_grad_enabled()
            shares = walk(roots, incoming, retain=True, records=records, stops=True, hooks=False)
            products = [mt.sum(mt.conj(x) * incoming[at]).real for at, x in shares.items()]
            values.append(sum(products, mt.zeros((), dtype=dtypes.real_dtype(spec.dtype))))
        parts.append(unit * mt.stack(values).reshape(spec.shape) if values else _zeros(spec))
    return sum(parts[1:], parts[0])


def _is_built_in(op: Op) -> bool:
    module = type(op).__module__
    users = isinstance(op, Custom) or module.startswith("minitensor.extend")
    return module.startswith("minitensor.") and not users


def _spec(node: Node) -> Spec:
    assert node.spec is not None
    return node.spec


def _zeros(spec: Spec) -> Tensor:
    return mt.zeros(spec.shape, dtype=spec.dtype, device=spec.device)


def _like(x: Tensor, spec: Spec) -> Tensor:
    if x.dtype is not spec.dtype or x.device is not spec.device:
        x = x.to(spec.device, spec.dtype)
    return x if x.shape == spec.shape else x.broadcast_to(spec.shape)
