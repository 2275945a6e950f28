# Made from the source by tools/make_stubs.py.
"""Turning a list of samples into one batch."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, overload
from minitensor.core.spec import Array
from minitensor.core.tensor import Number, Tensor

Numeric: TypeAlias = Tensor | Array | Number
_K = TypeVar("_K")

@overload
def default_collate(batch: Sequence[Numeric]) -> Tensor:
    """Samples stacked along a new first axis.

    Tensors, arrays and numbers become a Tensor, and strings a list. Tuples, named tuples, lists
    and mappings keep their form, and are collated field by field.

    >>> images, labels = mt.data.default_collate([(mt.zeros(3), 7), (mt.ones(3), 1)])
    >>> images.shape, labels.tolist()
    ((2, 3), [7, 1])
    """

@overload
def default_collate(batch: Sequence[tuple[Numeric, ...]]) -> tuple[Tensor, ...]: ...
@overload
def default_collate(batch: Sequence[Mapping[_K, Numeric]]) -> dict[_K, Tensor]: ...
@overload
def default_collate(batch: Sequence[object]) -> Any: ...
def _collate(values: list[Any], path: str) -> object: ...
def _mapping_like(sample: Mapping[Any, Any], items: dict[Any, object]) -> object:
    """A mapping of the sample's class, or a dict if that class cannot be made from these items."""

def _form(value: object, path: str) -> str:
    """A description of a value, which those of a batch must share."""
