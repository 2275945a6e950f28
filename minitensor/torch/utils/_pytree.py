"""`torch.utils._pytree`: values nested in tuples, lists and dicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

__all__ = ["tree_flatten", "tree_leaves", "tree_map", "tree_map_only", "tree_unflatten"]


def tree_map(func: Callable[..., Any], tree: Any, *rests: Any) -> Any:
    """The function of each leaf, and of the other trees' leaves in the same place."""
    if isinstance(tree, dict):
        return type(tree)({k: tree_map(func, x, *[r[k] for r in rests]) for k, x in tree.items()})
    if isinstance(tree, list | tuple):
        parts = [tree_map(func, *items) for items in zip(tree, *rests, strict=True)]
        return getattr(tree, "_make", type(tree))(parts)
    return func(tree, *rests)


def tree_map_only(kind: Any, func: Callable[[Any], Any], tree: Any) -> Any:
    """`tree_map`, for the leaves of one type."""
    return tree_map(lambda x: func(x) if isinstance(x, kind) else x, tree)


def tree_flatten(tree: Any) -> tuple[list[Any], Any]:
    """The leaves, and the tree with None in their places."""
    leaves: list[Any] = []
    return leaves, tree_map(leaves.append, tree)


def tree_leaves(tree: Any) -> list[Any]:
    """The leaves."""
    return tree_flatten(tree)[0]


def tree_unflatten(leaves: Iterable[Any], treespec: Any) -> Any:
    """The inverse of `tree_flatten`."""
    rest = iter(leaves)
    return tree_map(lambda _: next(rest), treespec)
