# Made from the source by tools/make_stubs.py.
"""The LU factorisation. NumPy does not offer LAPACK's, so this one is made of its products."""

from typing import Any, NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack

NARROW: int = ...

def _eliminate(a: Array, pivots: Array, start: int, stop: int, swaps: bool) -> None:
    """Factorise some columns of a stack of matrices in place: the left half, then the right."""

def _update(a: Array, start: int, middle: int, stop: int) -> None:
    """Apply the elimination of the columns from `start` to those from `middle` to `stop`."""

class Lu(Lapack):
    pivot: bool

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(self, grad: tuple[Tensor, None], out: tuple[Tensor, ...], a: Tensor) -> Gradients: ...

class RowOrder(Op):
    """For each row of L @ U, the row of the matrix that the swaps put there; or the inverse."""

    rows: int
    inverse: bool

    def infer(self, dtype: DType, pivots: Spec) -> Spec: ...
    def numpy(self, pivots: Array) -> Array: ...

def _rows(x: Tensor, order: Tensor) -> Tensor: ...

class LUFactorResult(NamedTuple):
    """The result of `lu_factor`."""

    LU: Tensor
    pivots: Tensor

def lu_factor(x: Tensor, /, *, pivot: bool = True) -> LUFactorResult:
    """The factors of `lu` in LAPACK's compact form, for `lu_solve`.

    L lies below the diagonal, and U on and above it. Row i was swapped with row pivots[i] - 1.

    >>> mt.linalg.lu_factor(mt.tensor([[1.0, 2.0], [2.0, 2.0]])).pivots
    tensor([2, 2], shape=(2,), dtype=int32)
    """

class LUResult(NamedTuple):
    """The result of `lu`."""

    P: Tensor
    L: Tensor
    U: Tensor

def lu(x: Tensor, /, *, pivot: bool = True) -> LUResult:
    """A permutation P, a lower L with ones on its diagonal and an upper U, with P @ L @ U = x.

    Without `pivot`, P is the identity.

    >>> mt.linalg.lu(mt.tensor([[1.0, 2.0], [2.0, 2.0]])).U
    tensor([[2., 2.],
            [0., 1.]], shape=(2, 2), dtype=float32)
    """

def unpack_lu(both: Tensor, pivots: Tensor) -> LUResult:
    """The factors of `lu`, from those of `lu_factor`."""

def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, /, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """The X for which A @ X is B, given `lu_factor(A)`; or if not `left`, X @ A.

    With `adjoint`, it solves with the conjugate transpose of A.

    >>> factors = mt.linalg.lu_factor(mt.tensor([[1.0, 2.0], [2.0, 2.0]]))
    >>> mt.linalg.lu_solve(*factors, mt.tensor([5.0, 6.0]))
    tensor([1., 2.], shape=(2,), dtype=float32)
    """
