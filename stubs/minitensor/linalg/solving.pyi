# Made from the source by tools/make_stubs.py.
"""Linear systems, inverses and determinants."""

from collections.abc import Callable
from typing import Any, NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack

class Solve(Lapack):
    def infer(self, dtype: DType, a: Spec, b: Spec) -> Spec: ...
    def solver(self, a: Array, b: Array) -> Any: ...
    def compute(self, a: Array, b: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients: ...

def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The x for which x1 @ x is x2, which is one vector or a stack of matrices.

    >>> mt.linalg.solve(2 * mt.eye(2), mt.tensor([2.0, 6.0]))
    tensor([1., 3.], shape=(2,), dtype=float32)
    """

def solved(
    name: str,
    solver: Callable[[Tensor, Tensor], Tensor],
    a: Tensor,
    b: Tensor,
    *,
    left: bool = True,
) -> Tensor:
    """`solver(a, b)` on checked matrices of one wide dtype; on their transposes if not `left`."""

def _shared(solver: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """Right sides that share a matrix become its columns, so that it is factorised just once."""

class Inv(Lapack):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

def inv(x: Tensor, /) -> Tensor:
    """The inverse. A singular matrix raises LinAlgError."""

class Det(Lapack):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

class Cofactors(Lapack):
    """The derivative of the determinant. A singular matrix has no inverse, but it has this."""

    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

def det(x: Tensor, /) -> Tensor:
    """The determinant."""

class Slogdet(Lapack):
    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]: ...
    def vjp(
        self, grad: tuple[Tensor | None, ...], out: tuple[Tensor, ...], a: Tensor
    ) -> Gradients: ...

class SlogdetResult(NamedTuple):
    """The result of `slogdet`."""

    sign: Tensor
    logabsdet: Tensor

def slogdet(x: Tensor, /) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size, which does not overflow."""
