"""Nested tuples, lists and dicts, as the transforms take and return them."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterable
from typing import Any

_NESTS = (dict, list, tuple)


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nest, with a function applied to what it holds."""
    if not isinstance(tree, _NESTS):
        return function(tree)
    return _holding(tree, [mapped(function, x) for x in _held(tree)])


def leaves(tree: Any) -> list[Any]:
    """What a nest holds, in order."""
    return [x for item in _held(tree) for x in leaves(item)] if isinstance(tree, _NESTS) else [tree]


def rebuilt(tree: Any, items: Iterable[Any]) -> Any:
    """The same nest, holding other things. A branch in which nothing changes is not copied."""
    remaining = iter(items)
    if not isinstance(tree, _NESTS):
        return next(remaining)
    new = [rebuilt(x, remaining) for x in _held(tree)]
    return tree if all(map(operator.is_, new, _held(tree))) else _holding(tree, new)


def _held(nest: Any) -> Iterable[Any]:
    held: Iterable[Any] = nest.values() if isinstance(nest, dict) else nest
    return held


def _holding(model: Any, items: list[Any]) -> Any:
    if isinstance(model, dict):
        made = copy.copy(model)  # so that it keeps its class
        for key, item in zip(model, items, strict=True):
            made[key] = item
        return made
    return type(model)(*items) if hasattr(model, "_fields") else type(model)(items)


def matched(what: str, other: Any, tree: Any) -> list[Any]:
    """For each leaf of `tree`, what `other` has in its place, or in that of a branch above it."""
    if isinstance(other, dict):
        if isinstance(tree, dict) and other.keys() == tree.keys():
            return [x for key in tree for x in matched(what, other[key], tree[key])]
    elif isinstance(other, list | tuple):
        if isinstance(tree, list | tuple) and len(other) == len(tree):
            return [x for pair in zip(other, tree, strict=True) for x in matched(what, *pair)]
    else:
        return [other] * len(leaves(tree))
    raise ValueError(f"{what}: got {_described(other)} where there is {_described(tree)}")


def _described(tree: Any) -> str:
    if isinstance(tree, dict):
        return f"a dict of {list(tree)!s:.200}"
    return f"a {type(tree).__name__}" + (
        f" of {len(tree)}" if isinstance(tree, list | tuple) else ""
    )
