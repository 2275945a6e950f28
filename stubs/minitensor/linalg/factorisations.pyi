# Made from the source by tools/make_stubs.py.
"""The Cholesky and QR factorisations."""

from typing import Any, Literal, NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack

def mirrored(x: Tensor) -> Tensor:
    """The Hermitian matrix that has the lower triangle of `x`."""

def _over(x: Tensor, lower: Tensor) -> Tensor:
    """x @ inv(lower)."""

class Cholesky(Lapack):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """The lower triangular L with L @ Lᴴ equal to the Hermitian part of `x`; or Lᴴ if `upper`."""

class Qr(Lapack):
    mode: Literal["reduced", "complete"]

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(
        self, grad: tuple[Tensor | None, ...], out: tuple[Tensor, ...], a: Tensor
    ) -> Gradients: ...

def leading_columns(name: str, grad: Tensor, count: int) -> Tensor:
    """The gradient of a full basis's first columns. The others are arbitrary, so must be unused."""

class QRResult(NamedTuple):
    """The result of `qr`."""

    Q: Tensor
    R: Tensor

def qr(x: Tensor, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Orthonormal columns Q and an upper triangular R with Q @ R equal to `x`."""
