# Made from the source by tools/make_stubs.py.
"""Set functions. Unique values come sorted, each NaN is distinct, and -0.0 equals 0.0."""

from typing import NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Op
from minitensor.core.spec import Spec
from minitensor.core.tensor import Operand, Tensor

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

def _counts(starts: Tensor, size: int) -> Tensor: ...
def unique_all(x: Tensor, /) -> UniqueAll:
    """The distinct values, where each first occurs, which one each element is, and how many."""

def unique_counts(x: Tensor, /) -> UniqueCounts:
    """The distinct values, and how often each occurs."""

def unique_inverse(x: Tensor, /) -> UniqueInverse:
    """The distinct values, and which of them each element is."""

def unique_values(x: Tensor, /) -> Tensor:
    """The distinct values. A value's gradient goes to its first occurrence."""

class Isin(Op):
    def infer(self, dtype: DType, x: Spec, members: Spec) -> Spec: ...

def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of `x1` is among the elements of `x2`."""
