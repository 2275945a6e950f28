# Made from the source by tools/make_stubs.py.
"""Arguments and results as nested tuples, lists, dicts and records."""

from collections.abc import Callable, Container, Iterator
from typing import Any

class Flat:
    """A tree taken apart. Records are objects that are nothing more than their attributes."""

    outline: Any
    leaves: list[Any]
    containers: list[Any]
    kinds: set[type]
    _numbers: dict[int, int]
    _is_record: Callable[[Any], bool]
    _whole: Container[int]

    def __init__(
        self, tree: Any, is_record: Callable[[Any], bool], whole: Container[int] = ()
    ) -> None:
        """`whole` has the ids of things that are leaves whatever they are."""

    def _flatten(self, tree: Any) -> Any: ...

def rebuild(outline: Any, leaves: Iterator[Any], containers: list[Any]) -> Any:
    """The tree that has an outline and these leaves. `containers` starts empty."""

def _blank(kind: type) -> Any:
    """An instance with no attributes, made without running any Python of its class."""

def fields_of(record: Any) -> dict[str, Any]:
    """A record's attributes, in its slots and in its dict."""

def _has_dict(record: object) -> bool: ...
def _slots(kind: type) -> dict[str, Any]: ...
def _is_named_tuple(kind: type) -> bool: ...
