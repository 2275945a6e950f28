"""Arguments and results as nested tuples, lists, dicts and records."""

from __future__ import annotations

import collections
import types
from collections.abc import Callable, Container, Iterator
from typing import Any

from minitensor.core.tensor import Tensor

_DICTS = (dict, collections.OrderedDict)
_SLOT = types.MemberDescriptorType


class Flat:
    """A tree taken apart. Records are objects that are nothing more than their attributes."""

    outline: Any  # hashable: None for a leaf, or the number of a container met before, or a branch
    leaves: list[Any]
    containers: list[Any]  # the lists, dicts and records, each once
    kinds: set[type]  # of the records and named tuples
    _numbers: dict[int, int]
    _is_record: Callable[[Any], bool]
    _whole: Container[int]

    def __init__(
        self, tree: Any, is_record: Callable[[Any], bool], whole: Container[int] = ()
    ) -> None:
        """`whole` has the ids of things that are leaves whatever they are."""
        self.leaves, self.containers, self.kinds, self._numbers = [], [], set(), {}
        self._is_record, self._whole = is_record, whole
        self.outline = self._flatten(tree)

    def _flatten(self, tree: Any) -> Any:
        kind = type(tree)
        if kind is Tensor or id(tree) in self._whole:
            self.leaves.append(tree)
            return None
        if kind is tuple or (_is_named_tuple(kind) and not getattr(tree, "__dict__", None)):
            self.kinds.add(kind)
            return kind, tuple([self._flatten(x) for x in tree]), None
        if id(tree) in self._numbers:
            return self._numbers[id(tree)]
        if kind is list:
            keys, items = None, tree
        elif kind in _DICTS and all(type(key) in (str, int) for key in tree):
            keys, items = tuple(tree), tree.values()
        elif self._is_record(tree):
            self.kinds.add(kind)
            keys, items = tuple(fields := fields_of(tree)), fields.values()
        else:
            self.leaves.append(tree)
            return None
        self._numbers[id(tree)] = len(self.containers)
        self.containers.append(tree)
        return kind, tuple([self._flatten(x) for x in items]), keys


def rebuild(outline: Any, leaves: Iterator[Any], containers: list[Any]) -> Any:
    """The tree that has an outline and these leaves. `containers` starts empty."""
    if outline is None:
        return next(leaves)
    if type(outline) is int:
        return containers[outline]
    kind, branches, keys = outline
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [rebuild(branch, leaves, containers) for branch in branches])
    containers.append(tree := kind.__new__(kind) if kind in (list, *_DICTS) else _blank(kind))
    items = [rebuild(branch, leaves, containers) for branch in branches]
    if kind is list:
        tree += items
    elif kind in _DICTS:
        tree.update(zip(keys, items, strict=True))
    else:
        slots = _slots(kind)
        for key, item in zip(keys, items, strict=True):
            slots[key].__set__(tree, item) if key in slots else vars(tree).update({key: item})
    return tree


def _blank(kind: type) -> Any:
    """An instance with no attributes, made without running any Python of its class."""
    makers = [vars(base).get("__new__") for base in kind.__mro__]
    return next(x for x in makers if isinstance(x, types.BuiltinFunctionType))(kind)


def fields_of(record: Any) -> dict[str, Any]:
    """A record's attributes, in its slots and in its dict."""
    fields = {}
    for name, slot in _slots(type(record)).items():
        try:
            fields[name] = slot.__get__(record)
        except AttributeError:
            continue
    return fields | object.__getattribute__(record, "__dict__") if _has_dict(record) else fields


def _has_dict(record: object) -> bool:
    return type(record).__dictoffset__ != 0


def _slots(kind: type) -> dict[str, Any]:
    slotted = [base for base in kind.__mro__ if "__slots__" in vars(base)]
    return {name: x for base in slotted for name, x in vars(base).items() if type(x) is _SLOT}


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_make") and kind.__iter__ is tuple.__iter__
