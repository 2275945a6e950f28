"""Set functions. Unique values come sorted, each NaN is distinct, and -0.0 equals 0.0."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.op import Op
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Operand, Tensor
from minitensor.ops.sorting import Argsort


class UniqueAll(NamedTuple):
    """The result of `unique_all`."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    """The result of `unique_counts`."""

    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    """The result of `unique_inverse`."""

    values: Tensor
    inverse_indices: Tensor


def _runs(name: str, x: Tensor, *, with_order: bool) -> tuple[Tensor, Tensor | None, Tensor]:
    """The flattened values in order, the order itself, and where each run of equals begins."""
    flat = as_tensor(name, x).reshape(-1)
    order = None
    if with_order or flat.dtype in dtypes.COMPLEX:
        order = apply(Argsort(0, False), flat)
    ordered = mt.sort(flat) if order is None else flat[order]
    first = mt.ones(min(flat.size, 1), dtype=dtypes.bool_, device=flat.device)
    return ordered, order, mt.concat([first, ordered[1:] != ordered[:-1]])


def _counts(starts: Tensor, size: int) -> Tensor:
    return mt.diff(starts, append=mt.full(1, size, device=starts.device))


def unique_all(x: Tensor, /) -> UniqueAll:
    """The distinct values, where each first occurs, which one each element is, and how many."""
    ordered, order, begins = _runs("unique_all", x, with_order=True)
    assert order is not None
    inverse = mt.empty_like(order)
    inverse[order] = mt.cumulative_sum(begins) - 1
    (starts,), shape = mt.nonzero(begins), as_tensor("unique_all", x).shape
    counts = _counts(starts, begins.size)
    return UniqueAll(ordered[starts], order[starts], inverse.reshape(shape), counts)


def unique_counts(x: Tensor, /) -> UniqueCounts:
    """The distinct values, and how often each occurs."""
    ordered, _, begins = _runs("unique_counts", x, with_order=False)
    (starts,) = mt.nonzero(begins)
    return UniqueCounts(ordered[starts], _counts(starts, begins.size))


def unique_inverse(x: Tensor, /) -> UniqueInverse:
    """The distinct values, and which of them each element is."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: Tensor, /) -> Tensor:
    """The distinct values. A value's gradient goes to its first occurrence."""
    ordered, _, begins = _runs("unique_values", x, with_order=False)
    return ordered[begins]


class Isin(Op):
    numpy = staticmethod(np.isin)

    def infer(self, dtype: DType, x: Spec, members: Spec) -> Spec:
        return dense(x.shape, dtypes.bool_)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of `x1` is among the elements of `x2`."""
    try:
        found = apply(Isin(), x1, x2)
    except OverflowError:  # an integer beyond the dtype's range equals no element
        found = mt.zeros_like(
            x1 if isinstance(x1, Tensor) else mt.zeros(np.shape(x1)), dtype=dtypes.bool_
        )
    return ~found if invert else found
