"""Finding the values in a graph again, for its picture.

A node keeps only what its gradient rule reads. The other values are worked out from those, by
running the small ops once more.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

import minitensor as mt
from minitensor.autograd.saved import Missing, results_of
from minitensor.core.dispatch import apply_many, view
from minitensor.core.graph import LEAF, Node, node_of, version_of
from minitensor.core.op import View
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.debug.values import on_host
from minitensor.ops.arithmetic import Add, Subtract
from minitensor.ops.writing import Assign

LARGEST: int = 1024  # elements of an op that is run again


class Constant(NamedTuple):
    """An operand that has no history."""

    form: str  # such as "float32[2, 3]", or "int" for a Python number
    value: Any  # the tensor or the number, or None if it was not kept
    is_derived: bool = False  # whether the value was worked out from the op's result


def values_in(nodes: Sequence[Node], at_hand: Iterable[Tensor]) -> dict[Node, Tensor]:
    """The value of each node for which it can be found. Parents come first in `nodes`."""
    held = [node.holder() for node in nodes if node.holder is not None]
    kept = {own: x for x in (*held, *at_hand) if x is not None and (own := node_of(x))}
    for node in nodes:
        if isinstance(result := results_of(node), Tensor) and not isinstance(result, Missing):
            kept[node] = result
        for parent, x in zip(node.parents, _saved(node), strict=False):
            if parent is not None and isinstance(x, Tensor):
                kept[parent] = x
    if any(map(_is_past, nodes)):
        return kept
    if all(node in kept for node in nodes if node.spec is not None and not node.spec.ndim):
        return kept
    found = dict(kept)
    for node in nodes:
        try:
            again = _run_again(node, found)
        except (ArithmeticError, IndexError, ValueError):  # so its operands are not what they were
            return kept
        if again is not None and _differ(found.setdefault(node, again), again):
            return kept  # something has been written to since
    return found


def constants_of(node: Node, known: dict[Node, Tensor]) -> dict[int, Constant]:
    """An op's operands that have no history, by position."""
    constants, described = {}, node.plan.given if node.plan else ()
    for index, (given, x) in enumerate(zip(described, _saved(node), strict=False)):
        if node.parents[index] is None:
            form = repr(given) if isinstance(given, Spec) else given.__name__
            term = _term(node, index, known) if x is None else None
            constants[index] = Constant(form, x if term is None else term, term is not None)
    return constants


def _is_past(node: Node) -> bool:
    """Whether `backward` or a write has come since the op, so that the weights may be others."""
    return node.saved is None or any(
        type(item) is tuple and item[0]._version.count != item[1] for item in node.saved
    )


def _differ(a: Tensor, b: Tensor) -> bool:
    return a is not b and on_host(a).tobytes() != on_host(b).tobytes()


def _saved(node: Node) -> list[Any]:
    """Each operand as it was kept, or None."""
    operands = []
    for item in node.saved or [None] * len(node.parents):
        if type(item) is tuple:
            item = item[0] if item[0]._version.count == item[1] else None
        operands.append(
            item if isinstance(item, Tensor | np.generic | int | float | complex) else None
        )
    return operands


def _run_again(node: Node, known: dict[Node, Tensor]) -> Tensor | None:
    if node.spec is None or node.spec.size > LARGEST or node.spec.batch or not node.parents:
        return None
    pairs = zip(node.parents, _saved(node), strict=False)
    operands: list[Any] = [x if parent is None else known.get(parent) for parent, x in pairs]
    if isinstance(node.op, Assign):  # as in `total += x`
        source = operands[-1]
        return source if source is not None and source._spec is node.spec else None
    if any(x is None or getattr(x, "size", 1) > LARGEST for x in operands):
        return None
    with mt.no_grad():
        if node.plan is not None:
            return apply_many(node.op, *operands)[0]
        if isinstance(node.op, View) and node.saved == (operands[0]._spec,):
            return view(node.op, operands[0])
    return None


def _term(node: Node, index: int, known: dict[Node, Tensor]) -> complex | None:
    """The 0-d constant of a sum or a difference, which keeps neither of its operands."""
    if not isinstance(node.op, Add | Subtract) or node not in known or known[node].ndim:
        return None
    if (other := node.parents[1 - index]) is None or other not in known:
        return None
    if other.op is LEAF and version_of(known[other]).count:  # it may have been another number
        return None
    result, operand = (on_host(known[x]).item() for x in (node, other))
    if isinstance(node.op, Add):
        value: complex = result - operand
    else:
        value = result + operand if index == 0 else operand - result
    # Unless the result's rounding would show in the digits that are drawn.
    is_exact = abs(result) * mt.finfo(known[node].dtype).eps <= 1e-5 * abs(value)
    return value if is_exact else None
