"""`x[key]`, where PyTorch's rules are not NumPy's."""

from __future__ import annotations

from types import EllipsisType, NoneType
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.convert import from_data
from minitensor.core.promotion import PYTHON_KINDS
from minitensor.core.tensor import Tensor
from minitensor.ops.indexing import plain_view, read, selected, write
from minitensor.torch.door.classes import engine_calls, extends
from minitensor.torch.objects.conversion import storable

_PLAIN = frozenset({int, slice, NoneType, EllipsisType})
_MAKES_A_TUPLE = (Tensor, np.ndarray, list, tuple, range, slice, NoneType, EllipsisType)
_LONGEST_TUPLE = 31  # PyTorch takes a longer list as one index, whatever it holds


def _is_plain(key: Any) -> bool:
    return type(key) in _PLAIN or (type(key) is tuple and _PLAIN.issuperset(map(type, key)))


def _is_alike(key: Any) -> bool:
    """Whether a key is sure to mean to PyTorch what it does to NumPy."""
    for item in key if type(key) is tuple else (key,):
        if isinstance(item, Tensor):
            if not item._spec.ndim or item._spec.dtype is mt.uint8:
                return False
        elif type(item) not in _PLAIN or type(item) is int:
            return False
    return True


def _item(item: Any) -> Any:
    """One entry of a key as a plain one or a tensor."""
    if type(item) in _PLAIN:
        return item
    if isinstance(item, np.integer):
        return int(item)
    if not isinstance(item, Tensor):
        is_listed = isinstance(item, (list, tuple, range))
        item = from_data("index", item, None, None)
        if is_listed and item._spec.dtype in dtypes.REAL:
            item = mt.astype(item, mt.int64)
    spec = item._spec
    if spec.dtype is mt.uint8:
        return mt.astype(item, mt.bool)
    is_integer = not spec.ndim and spec.dtype in dtypes.INTEGER and not spec.batch
    return int(item) if is_integer else item


def _resolve(x: Tensor, key: Any) -> tuple[Tensor, Any]:
    """A view, and a key for it in NumPy's terms. Integers select before the arrays do."""
    if not isinstance(key, tuple) and not (
        isinstance(key, list)
        and len(key) <= _LONGEST_TUPLE
        and any([issubclass(kind, _MAKES_A_TUPLE) for kind in set(map(type, key))])
    ):
        return x, _item(key)
    items = tuple([_item(item) for item in key])
    if int not in map(type, items) or _is_plain(items):
        return x, items
    first: list[Any] = []
    for item in items:
        if type(item) is int or item is Ellipsis:
            first.append(item)
        elif item is not None:
            is_mask = isinstance(item, Tensor) and item.dtype is mt.bool
            first += [slice(None)] * (item.ndim if is_mask else 1)
    return read(x, tuple(first)), tuple([item for item in items if type(item) is not int])


# These test for the engine themselves, and only where the rules may differ, which is quicker.
@extends(Tensor, shared=True)
class _Tensor:
    def __getitem__(self: Any, key: Any) -> Tensor:
        if type(key) is not Tensor and (window := plain_view(self, key)) is not None:
            return window
        if _is_alike(key) or engine_calls():
            return selected(self, key)
        return read(*_resolve(self, key))

    def __setitem__(self: Any, key: Any, value: Any) -> None:
        dtype = self._spec.dtype
        if isinstance(value, Tensor):
            fits = value._spec.dtype is dtype
        else:
            fits = type(value) in PYTHON_KINDS and PYTHON_KINDS[type(value)] <= dtype._kind
        is_alike = type(key) in _PLAIN or _is_alike(key) or _is_plain(key)
        if not (fits and is_alike) and not engine_calls():
            value = storable(value, dtype)
            if not is_alike:
                self, key = _resolve(self, key)
        write(self, key, value)
