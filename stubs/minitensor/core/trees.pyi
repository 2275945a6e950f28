# Made from the source by tools/make_stubs.py.
"""Nested tuples, lists and dicts, as the transforms take and return them."""

from collections.abc import Callable, Iterable
from typing import Any

def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nest, with a function applied to what it holds."""

def leaves(tree: Any) -> list[Any]:
    """What a nest holds, in order."""

def rebuilt(tree: Any, items: Iterable[Any]) -> Any:
    """The same nest, holding other things. A branch in which nothing changes is not copied."""

def _held(nest: Any) -> Iterable[Any]: ...
def _holding(model: Any, items: list[Any]) -> Any: ...
def matched(what: str, other: Any, tree: Any) -> list[Any]:
    """For each leaf of `tree`, what `other` has in its place, or in that of a branch above it."""

def _described(tree: Any) -> str: ...
