"""What a recording took for granted, besides its arguments. It is replayed while that holds."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minitensor.compiler.obstacles import Place
from minitensor.core.graph import LEAF, Node
from minitensor.core.tensor import Tensor

MISSING: Any = object()  # in place of a variable, an attribute or an item that is not there
Store: TypeAlias = Callable[[Any], object]

_chain = itertools.chain.from_iterable


class Label(NamedTuple):
    """What to call a guarded thing, and where the user's code first met it."""

    name: str
    place: Place


class Change(NamedTuple):
    """Something that is no longer as it was. `store`, if there is one, gives it a value."""

    label: Label
    old: Any
    new: Any
    store: Store | None = None


class Guards:
    """Each thing is noted as it is when first seen, which is before the call can change it."""

    _seen: set[Hashable]
    # Single values. These and the next are kept as columns, so that `hold` has no loop in Python.
    _reads: list[Callable[[], object]]
    _values: list[object]
    _links: list[tuple[Label, Store | None]]
    # Whole collections. With the values of a dict goes that dict.
    _collections: list[Collection[Any]]
    _lengths: list[int]
    _items: list[object]
    _owners: list[tuple[Label, dict[Any, Any] | None]]
    _tensors: list[tuple[Tensor, Any, Node | None, Any, Label]]

    def __init__(self) -> None:
        self._seen, self._tensors = set(), []
        self._reads, self._values, self._links = [], [], []
        self._collections, self._lengths, self._items, self._owners = [], [], [], []

    def __len__(self) -> int:
        return len(self._values) + len(self._items)

    # Noting. Each says whether the thing was new, and so whether its value is from before the call.

    def link(
        self, key: Hashable, read: Callable[[], object], label: Label, store: Store | None = None
    ) -> bool:
        """Guard what a function returns."""
        if is_new := self._is_new(key):
            self._reads.append(read)
            self._values.append(read())
            self._links.append((label, store))
        return is_new

    def entry(self, table: dict[Any, Any], key: Hashable, label: Label) -> bool:
        """Guard one entry of a dict, or that there is none."""
        if (id(table), dict.values) in self._seen:
            return False
        read, store = functools.partial(dict.get, table, key, MISSING), _entry_store(table, key)
        return self.link((id(table), key), read, label, store)

    def items(self, owner: object, collection: Collection[Any], label: Label) -> bool:
        """Guard the items of a collection, such as a list or the keys of a dict, in their order."""
        if is_new := self._is_new(id(owner)):
            self._note(collection, label, None)
        return is_new

    def values(self, table: dict[Any, Any], label: Label) -> bool:
        """Guard all the values of a dict whose keys are guarded."""
        if is_new := self._is_new((id(table), dict.values)):
            self._note(dict.values(table), label, table)
        return is_new

    def tensor(self, x: Tensor, label: Label) -> None:
        """Guard a tensor's memory and its place in the graph, but not its values."""
        self._tensors.append((x, x._data, x._node, x._node and x._node.hooks, label))

    def _is_new(self, key: Hashable) -> bool:
        count = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > count

    def _note(self, items: Collection[Any], label: Label, table: dict[Any, Any] | None) -> None:
        self._collections.append(items)
        self._lengths.append(len(items))
        self._items += items
        self._owners.append((label, table))

    # Checking

    def hold(self) -> bool:
        for x, data, node, hooks, _ in self._tensors:
            if x._data is not data or x._node is not node or (node and node.hooks is not hooks):
                return False
        if any(map(operator.is_not, map(operator.call, self._reads), self._values)) and any(
            self._changed_links()
        ):
            return False
        return self._items_are_identical() or not any(self._changed_collections())

    def changes(self) -> Iterator[Change]:
        yield from self._changed_links()
        if not self._items_are_identical():
            yield from self._changed_collections()
        for x, data, node, hooks, label in self._tensors:
            if x._data is not data or (node and node.hooks is not hooks):
                yield Change(label, data, x._data)
            elif x._node is not node:
                is_leaf = all(one is None or one.op is LEAF for one in (node, x._node))
                store = x.requires_grad_ if is_leaf else None
                yield Change(label, node is not None, x._node is not None, store)

    def are_stale(self) -> bool:
        """Whether a tensor has moved, so that they will never hold again."""
        return any(x._data is not data for x, data, *_ in self._tensors)

    def _items_are_identical(self) -> bool:
        return list(map(len, self._collections)) == self._lengths and all(
            map(operator.is_, _chain(self._collections), self._items)
        )

    def _changed_links(self) -> Iterator[Change]:
        differs = map(operator.is_not, map(operator.call, self._reads), self._values)
        for i in itertools.compress(itertools.count(), differs):
            if not same(old := self._values[i], new := self._reads[i]()):
                label, store = self._links[i]
                yield Change(label, old, new, store)

    def _changed_collections(self) -> Iterator[Change]:
        ends = itertools.accumulate(self._lengths)
        for items, length, end, (label, table) in zip(
            self._collections, self._lengths, ends, self._owners, strict=True
        ):
            before, now = tuple(self._items[end - length : end]), tuple(items)
            if same(before, now):
                continue
            if table is None or len(now) != length:
                yield Change(label, before, now)
                continue
            for key, old, new in zip(dict.keys(table), before, now, strict=True):
                if not same(old, new):
                    named = label._replace(name=key) if type(key) is str else label
                    yield Change(named, old, new, _entry_store(table, key))


def same(a: Any, b: Any) -> bool:
    """Whether no code could tell two things apart, but by `is` on a number or a string."""
    kind = type(a)
    if a is b or kind is not type(b):
        return a is b
    if kind is tuple:
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(same, a, b)))
    if kind is float or kind is complex or issubclass(kind, np.number):
        return repr(a) == repr(b)  # since 0.0 == -0.0 and nan != nan
    return (kind is int or kind is str or kind is bytes) and bool(a == b)


def _entry_store(table: dict[Any, Any], key: Hashable) -> Store:
    return functools.partial(dict.__setitem__, table, key)
