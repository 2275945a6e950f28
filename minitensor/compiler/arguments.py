"""A call's arguments: the key under which calls are alike, and the things that may differ."""

from __future__ import annotations

import operator
import types
from collections.abc import Hashable
from typing import Any

import numpy as np

from minitensor.compiler.python.purity import is_value
from minitensor.compiler.trees import Flat, fields_of
from minitensor.core.graph import LEAF, node_of
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter

_INPUTS = (Tensor, Parameter)
_BY_EQUALITY = (int, bool, str, type(None))


class Arguments:
    __slots__ = ("containers", "key", "tensors")

    key: Hashable
    tensors: list[Tensor]  # each once
    containers: list[Any]

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        specs = []
        for x in args:
            if type(x) is not Tensor or x._tracked or x.__dict__:
                break
            specs.append(x._spec)
        else:
            if not kwargs and len({*args}) == len(args):
                self.key, self.tensors, self.containers = tuple(specs), [*args], []
                return
        flat, numbers = flattened(args, kwargs), dict[Tensor, int]()
        described: list[object] = []
        for x in flat.leaves:
            if type(x) not in _INPUTS:
                described.append(_described(x))
            elif x in numbers:
                described.append(numbers[x])
            else:
                numbers[x] = len(numbers)
                described += [_described_tensor(x), *x.__dict__]
        # A view that requires no grad is like any other tensor, so it gets the key from above.
        is_simple = not kwargs and len(numbers) == len(args) and all(map(is_input, args))
        self.key = tuple(described) if is_simple else (flat.outline, tuple(kwargs), *described)
        self.tensors, self.containers = [*numbers], flat.containers

    @property
    def things(self) -> list[Any]:
        """Those that have an identity which the key does not hold."""
        return [*self.tensors, *self.containers]


class Snapshot:
    """The arguments as they were before a call, to tell what it has done to them."""

    flat: Flat
    _call: tuple[Any, Any]
    _histories: list[object]
    _attributes: list[list[str]]

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.flat, self._call = flattened(args, kwargs), (args, kwargs)
        self._histories, self._attributes = self._present_histories(), self._present_attributes()

    def change(self) -> str | None:
        """What has been done to them, if anything, other than writing values."""
        now, before = flattened(*self._call), self.flat
        pairs = zip([*now.leaves, *now.containers], [*before.leaves, *before.containers])  # noqa: B905
        if now.outline != before.outline or any(a is not b for a, b in pairs):
            return "changing a list, a dict or a dataclass that is an argument"
        if any(map(operator.is_not, self._present_histories(), self._histories)):
            return "changing an argument's history, or whether it requires grad,"
        if self._present_attributes() != self._attributes:
            return "giving a tensor an attribute"
        return None

    def _present_attributes(self) -> list[list[str]]:
        return [[*vars(x)] for x in filter(is_input, self.flat.leaves)]

    def _present_histories(self) -> list[object]:
        parts: list[object] = []
        for x in filter(is_input, self.flat.leaves):
            node = node_of(x)
            parts += [x._spec, node, node and node.hooks, node and node.holder]
        return parts


def is_input(x: object) -> bool:
    return type(x) in _INPUTS


def flattened(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Flat:
    return Flat((*args, *kwargs.values()), _is_record)


def _is_record(x: Any) -> bool:
    """A dataclass of tensors and plain values. Any other, such as a trainer, is itself."""
    kind = type(x)
    if not hasattr(kind, "__dataclass_fields__") or callable(x):
        return False
    return not issubclass(kind, dict | list) and all(map(_is_plain, fields_of(x).values()))


def _is_plain(x: Any) -> bool:
    return is_input(x) or is_value(x) or (type(x) is tuple and all(map(_is_plain, x)))


def _described_tensor(x: Tensor) -> object:
    node = node_of(x) if x._tracked else None
    if node is None:
        return x._spec if type(x) is Tensor else (x._spec, type(x))
    is_plain = node.hooks is None and (node.op is LEAF or node.holder is None)
    return x._spec, type(x), node.op is LEAF, is_plain


def _described(x: Any) -> object:
    kind = type(x)
    if kind in _BY_EQUALITY:
        return kind, x
    if kind in (float, complex, range):
        return kind, repr(x)  # since 0.0 == -0.0 and nan != nan
    if issubclass(kind, np.ndarray):
        return kind  # such a call is not replayed
    if kind is slice:
        return kind, *map(_described, (x.start, x.stop, x.step))
    if issubclass(kind, np.generic):
        return kind, x.dtype, x.tobytes()
    if kind is types.MethodType:
        return kind, _Same(x.__self__), _Same(x.__func__)
    return (kind, x) if kind is bytes or issubclass(kind, np.dtype) else _Same(x)


class _Same:
    """An argument that is compared by identity."""

    value: object

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value
