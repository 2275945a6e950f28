# Made from the source by tools/make_stubs.py.
"""Sorting and searching. NaN sorts as the largest value."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor

class Argsort(Op):
    """Always stable. Complex numbers, which only the set functions pass, go by their parts."""

    axis: int
    descending: bool

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def numpy(self, x: Array) -> Array: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...

class TopK(Argsort):
    """The first `count` of Argsort's indices."""

    count: int

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def numpy(self, x: Array) -> Array: ...

class Sort(Argsort):
    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def numpy(self, x: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

def ordered(name: str, x: Tensor) -> Tensor:
    """An argument whose values must have an order."""

def _sorted_by(op: type[Argsort], x: Tensor, axis: int, descending: bool) -> Tensor: ...
def argsort(
    x: Tensor, /, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """The indices that sort `x` along an axis. Equal values always keep their order."""

def sort(x: Tensor, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
    """The values, sorted along an axis. Equal values always keep their order."""

class ValuesAndIndices(NamedTuple):
    """The values that a function found along an axis, and where."""

    values: Tensor
    indices: Tensor

def with_values(x: Tensor, indices: Tensor, axis: int) -> ValuesAndIndices:
    """Indices that an op has found, and what lies there. A gradient rule gets its own copy."""

def topk(
    x: Tensor, /, k: int, axis: int = -1, largest: bool = True, sorted: bool = True
) -> ValuesAndIndices:
    """The `k` largest or smallest values along an axis, always in order, and their indices.

    >>> mt.topk(mt.tensor([1, 9, 4]), 2).indices
    tensor([1, 2], shape=(2,), dtype=int64)
    """

class Searchsorted(Op):
    """In a sorted vector; or in each row of a matrix, for the same row of the values."""

    side: Literal["left", "right"]

    def infer(self, dtype: DType, rows: Spec, values: Spec) -> Spec: ...
    def numpy(self, rows: Array, values: Array) -> Any: ...

def searchsorted(
    x1: Tensor,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each of `x2` would go in the sorted vector `x1`, or in `x1[sorter]`."""

class Nonzero(Op):
    count: int

    def infer(self, dtype: DType, x: Spec) -> tuple[Spec, ...]: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array]: ...
    def numpy_into(self, x: Array, *indices: Array) -> None:
        """NumPy is far quicker to find the places in a flat mask, and to divide by a constant."""

def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """The indices, one tensor for each axis, of the elements that are true or not zero."""
