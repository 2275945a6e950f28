"""What a recording took for granted, besides its arguments. It is replayed while that holds."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minitensor.compiler.obstacles import Place
from minitensor.compiler.python.conjunction import Conjunction
from minitensor.core.graph import LEAF, Node
from minitensor.core.tensor import Tensor

MISSING: Any = object()  # in place of a variable, an attribute or an item that is not there
Store: TypeAlias = Callable[[Any], object]

_SPELT_OUT = 64  # the most items of a collection that get a condition each
_KEYS: type = type({}.keys())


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

    size: int  # how many values are compared
    _seen: set[Hashable]
    _links: list[tuple[Callable[[], object], object, Label, Store | None]]
    # Whole collections, each with its items; and for the values of a dict, that dict.
    _collections: list[tuple[Collection[Any], tuple[Any, ...], Label, dict[Any, Any] | None]]
    _tensors: list[tuple[Tensor, Any, Node | None, Any, Label]]
    _bare: list[tuple[Tensor, Label]]  # those that have no attributes of their own
    _checks: int
    _are_identical: Callable[[], bool]  # a shortcut, for when all is the very same as it was

    def __init__(self) -> None:
        self.size, self._seen, self._checks, self._are_identical = 0, set(), 0, bool
        self._links, self._collections, self._tensors, self._bare = [], [], [], []

    # Noting. Each says whether the thing was new, and so whether its value is from before the call.

    def link(
        self, key: Hashable, read: Callable[[], object], label: Label, store: Store | None = None
    ) -> bool:
        """Guard what a function returns, or that it finds nothing."""
        if is_new := self._is_new(key, 1):
            self._links.append((read, value_of(read), label, store))
        return is_new

    def entry(self, table: dict[Any, Any], key: Hashable, label: Label) -> bool:
        """Guard one entry of a dict, or that there is none."""
        if (id(table), dict.values) in self._seen:
            return False
        read = functools.partial(dict.get, table, key, MISSING)
        return self.link((id(table), key), read, label, _entry_store(table, key))

    def items(self, owner: object, collection: Collection[Any], label: Label) -> bool:
        """Guard the items of a collection, such as a list or the keys of a dict, in their order."""
        if is_new := self._is_new(id(owner), len(collection)):
            self._collections.append((collection, tuple(collection), label, None))
        return is_new

    def values(self, table: dict[Any, Any], label: Label) -> bool:
        """Guard all the values of a dict whose keys are guarded."""
        values = dict.values(table)
        if is_new := self._is_new((id(table), dict.values), len(values)):
            self._collections.append((values, tuple(values), label, table))
        return is_new

    def tensor(self, x: Tensor, label: Label) -> None:
        """Guard a tensor's memory and its place in the graph, but not its values."""
        self._tensors.append((x, x._data, x._node, x._node and x._node.hooks, label))
        if not vars(x):
            self._bare.append((x, label))

    def _is_new(self, key: Hashable, size: int) -> bool:
        if key in self._seen:
            return False
        self._seen.add(key)
        self.size += size
        return True

    # Checking

    def hold(self) -> bool:
        if self._are_identical():
            return True
        if any(self.changes()):
            return False
        self._checks += 1
        if self._checks == 2:  # so they are likely to be checked often
            self._are_identical = self._shortcut().function()
        return True

    def changes(self) -> Iterator[Change]:
        for read, old, label, store in self._links:
            if (new := value_of(read)) is not old and not same(old, new):
                yield Change(label, old, new, store)
        for collection, before, label, table in self._collections:
            if not same(before, now := tuple(collection)):
                yield from _differences(before, now, label, table)
        for x, data, node, hooks, label in self._tensors:
            if x._data is not data or (node and node.hooks is not hooks):
                yield Change(label, data, x._data)
            elif x._node is not node:
                is_leaf = all(one is None or one.op is LEAF for one in (node, x._node))
                store = x.requires_grad_ if is_leaf else None
                yield Change(label, node is not None, x._node is not None, store)
        for x, label in self._bare:
            if vars(x):
                yield Change(label, (), tuple(vars(x)))

    def are_stale(self) -> bool:
        """Whether a tensor has moved, so that they will never hold again."""
        return any(x._data is not data for x, data, *_ in self._tensors)

    def _shortcut(self) -> Conjunction:
        all_of = Conjunction()
        for read, value, _, _ in self._links:
            _add_link(all_of, read, value)
        for collection, items, _, table in self._collections:
            if not items and type(collection) in (list, _KEYS):
                all_of.add("not {}", collection)
            elif type(table) is dict and len(items) <= _SPELT_OUT and _are_names(table):
                for key, value in zip(table, items, strict=True):
                    all_of.add("{}[{}] is {}", table, key, value)
            elif _are_names(items) and type(collection) is _KEYS:
                all_of.add("[*{}] == {}", collection, list(items))
            elif type(collection) is list and len(items) <= _SPELT_OUT:
                all_of.add_items(collection, items)
            else:
                all_of.add("{}({}, tuple({}))", same, items, collection)
        for x, data, node, hooks, _ in self._tensors:
            all_of.add("{0}._data is {1} and {0}._node is {2}", x, data, node)
            if node is not None:
                all_of.add("{}.hooks is {}", node, hooks)
        for x, _ in self._bare:
            all_of.add("not {}.__dict__", x)
        return all_of


def _add_link(all_of: Conjunction, read: Any, value: object) -> None:
    """Spell out the commonest reads, which spares a call."""
    function, args = (read.func, read.args) if type(read) is functools.partial else (None, ())
    if function is dict.get and type(args[0]) is dict:
        all_of.add("{1} not in {0}" if value is MISSING else "{}[{}] is {}", *args[:2], value)
    elif function is operator.getitem and value is not MISSING:
        all_of.add("{}[{}] is {}", *args, value)
    elif function is getattr and value is not MISSING:
        all_of.add(f"{{}}.{args[1]} is {{}}", args[0], value)
    elif function is type:
        all_of.add("type({}) is {}", args[0], value)
    elif type(value) is tuple or value is MISSING:
        all_of.add("{}({}({}), {})", same, value_of, read, value)
    else:
        all_of.add("{}() is {}", read, value)


def _are_names(keys: Iterable[object]) -> bool:
    return all(type(key) is str for key in keys)


def _differences(
    before: tuple[Any, ...], now: tuple[Any, ...], label: Label, table: dict[Any, Any] | None
) -> Iterator[Change]:
    if table is None or len(now) != len(before):
        yield Change(label, before, now)
        return
    for key, old, new in zip(dict.keys(table), before, now, strict=True):
        if not same(old, new):
            named = label._replace(name=key) if type(key) is str else label
            yield Change(named, old, new, _entry_store(table, key))


def value_of(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (AttributeError, LookupError, ValueError):  # as for an empty slot or cell
        return MISSING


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
