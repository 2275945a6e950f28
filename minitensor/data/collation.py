"""Turning a list of samples into one batch."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.spec import Array
from minitensor.core.tensor import Number, Tensor

# The values that collation stacks into a Tensor.
Numeric: TypeAlias = Tensor | Array | Number

_K = TypeVar("_K")


@overload
def default_collate(batch: Sequence[Numeric]) -> Tensor: ...
@overload
def default_collate(batch: Sequence[tuple[Numeric, ...]]) -> tuple[Tensor, ...]: ...
@overload
def default_collate(batch: Sequence[Mapping[_K, Numeric]]) -> dict[_K, Tensor]: ...
@overload
def default_collate(batch: Sequence[object]) -> Any: ...
def default_collate(batch: Sequence[object]) -> Any:
    """Samples stacked along a new first axis.

    Tensors, arrays and numbers become a Tensor, and strings a list. Tuples, named tuples, lists
    and mappings keep their form, and are collated field by field.

    >>> images, labels = mt.data.default_collate([(mt.zeros(3), 7), (mt.ones(3), 1)])
    >>> images.shape, labels.tolist()
    ((2, 3), [7, 1])
    """
    if not len(batch):
        raise ValueError("default_collate: the batch is empty")
    return _collate(list(batch), "sample")


def _collate(values: list[Any], path: str) -> object:
    if all([isinstance(x, Tensor) for x in values]) and len({x._spec.shape for x in values}) == 1:
        return mt.stack(values)
    forms = dict.fromkeys(_form(value, path) for value in values)
    if len(forms) > 1:
        one, other, *_ = forms
        raise ShapeError(
            f"default_collate: {path} is {one} in one sample and {other} in another; "
            "make them alike, or pass a collate_fn that pads them"
        )
    first = values[0]
    if isinstance(first, str | bytes):
        return values
    if isinstance(first, Mapping):
        items = {key: _collate([v[key] for v in values], f"{path}[{key!r}]") for key in first}
        return _mapping_like(first, items)
    if isinstance(first, Sequence):
        fields = [_collate([v[i] for v in values], f"{path}[{i}]") for i in range(len(first))]
        if not isinstance(first, tuple):
            return fields
        return getattr(first, "_make", tuple)(fields)
    if any(isinstance(value, Tensor | np.ndarray) for value in values):
        return mt.stack([mt.asarray(value) for value in values])
    return mt.tensor(values)


def _mapping_like(sample: Mapping[Any, Any], items: dict[Any, object]) -> object:
    """A mapping of the sample's class, or a dict if that class cannot be made from these items."""
    kind: Any = type(sample)
    if kind is dict:
        return items
    with contextlib.suppress(Exception):  # the class is the user's, and may object in any way
        if isinstance(sample, MutableMapping):
            # A copy keeps what the constructor was given. It is deep, since a shallow one may share
            # the sample's own store; the memo spares it the values.
            batch = copy.deepcopy(sample, {id(value): value for value in sample.values()})
            for key, value in items.items():
                batch[key] = value
        else:
            batch = kind(items)
        if len(batch) == len(items) and all(type(batch[k]) is type(v) for k, v in items.items()):
            return batch
    return items


def _form(value: object, path: str) -> str:
    """A description of a value, which those of a batch must share."""
    if isinstance(value, (str, bytes)):
        return "text"
    if isinstance(value, (Tensor, np.ndarray, np.generic, int, float, complex)):
        return f"of shape {getattr(value, 'shape', ())}"
    if isinstance(value, Mapping):
        return f"a dict with the keys {sorted(map(str, value))}"
    if isinstance(value, Sequence):
        return f"a sequence of length {len(value)}"
    raise TypeError(
        f"default_collate: {path} is a {type(value).__name__}; have the dataset give tensors, "
        "arrays, numbers or strings, or pass a collate_fn"
    )
