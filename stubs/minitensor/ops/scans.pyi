# Made from the source by tools/make_stubs.py.
"""Running sums and products, and differences."""

from typing import Any, ClassVar
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.op import Gradients, Op, Reduction
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive

class Scan(Op):
    """Every state of a reduction along one axis."""

    axis: int
    reduction: ClassVar[type[Reduction]]

    def infer(self, dtype: DType, x: Spec) -> Spec: ...

class CumulativeSum(Scan):
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class CumulativeProd(Scan):
    def numpy(self, x: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class CarryBack(Primitive):
    """`carried_back` in one pass on the CPU, for when it need not be differentiated."""

    axis: int

    def infer(self, dtype: DType, terms: Spec, factors: Spec) -> Spec: ...

def carried_back(terms: Tensor, factors: Tensor, axis: int) -> Tensor:
    """s[k] = terms[k] + factors[k] * s[k+1] along an axis. Zeros need no special case."""

def _by_halves(terms: Tensor, factors: Tensor) -> Tensor:
    """The even places follow the same rule with half as many terms, and then give the odd ones."""

def _with_tail(head: Tensor, x: Tensor, start: int | None = None) -> Tensor: ...
def _total_type(dtype: DType) -> DType: ...
def _scan(
    op: type[Scan], x: Tensor, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Tensor: ...
def cumulative_sum(
    x: Tensor,
    /,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sum along an axis, with the dtype that `sum` would have.

    >>> mt.cumulative_sum(mt.tensor([1, 2, 3]), include_initial=True)
    tensor([0, 1, 3, 6], shape=(4,), dtype=int64)
    """

def cumulative_prod(
    x: Tensor,
    /,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running product along an axis, with the dtype that `prod` would have."""

def diff(
    x: Tensor,
    /,
    axis: int = -1,
    *,
    n: int = 1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Differences of neighbours along an axis, taken `n` times; for booleans, inequality."""
