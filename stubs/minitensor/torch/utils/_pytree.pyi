# Made from the source by tools/make_stubs.py.
"""`torch.utils._pytree`: values nested in tuples, lists and dicts."""

from collections.abc import Callable, Iterable
from typing import Any

__all__ = ["tree_flatten", "tree_leaves", "tree_map", "tree_map_only", "tree_unflatten"]

def tree_map(func: Callable[..., Any], tree: Any, *rests: Any) -> Any:
    """The function of each leaf, and of the other trees' leaves in the same place."""

def tree_map_only(kind: Any, func: Callable[[Any], Any], tree: Any) -> Any:
    """`tree_map`, for the leaves of one type."""

def tree_flatten(tree: Any) -> tuple[list[Any], Any]:
    """The leaves, and the tree with None in their places."""

def tree_leaves(tree: Any) -> list[Any]:
    """The leaves."""

def tree_unflatten(leaves: Iterable[Any], treespec: Any) -> Any:
    """The inverse of `tree_flatten`."""
