# Made from the source by tools/make_stubs.py.
"""What the ops that run on NumPy's LAPACK share."""

from typing import Any, ClassVar
from minitensor.core.errors import LinAlgError
from minitensor.core.op import Op
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

class Lapack(Op):
    failure: ClassVar[str] = ...
    iterates: ClassVar[bool] = ...

    def compute(self, *args: Any, **kwargs: Any) -> Any: ...
    def fault(self, *arrays: Array) -> LinAlgError: ...
    def numpy(self, *arrays: Array) -> Any: ...

def run(op: Lapack, x: Tensor) -> tuple[Tensor, ...]:
    """The op's results for a stack of matrices. Half precision goes through float32."""

def square(name: str, x: Tensor) -> Tensor:
    """An argument that must be a stack of square matrices."""

def adjoint(x: Tensor) -> Tensor:
    """The conjugate transpose."""

def hermitian_part(x: Tensor) -> Tensor:
    """(x + xᴴ) / 2, in a form that returns a Hermitian matrix exactly as it is."""

def diagonal_matrix(values: Tensor) -> Tensor:
    """Matrices with these values on their diagonals."""

def or_zeros(grad: Tensor | None, out: Tensor) -> Tensor:
    """The gradient of a result that may not have been used."""
