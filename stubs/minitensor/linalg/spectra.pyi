# Made from the source by tools/make_stubs.py.
"""Eigenvalues and singular values, and what is found from them.

A vector's sign, or its phase, is arbitrary. So a gradient has a meaning only if the loss does not
depend on that; and it is NaN if the loss uses the vectors of equal values.
"""

from typing import Any, NamedTuple, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.linalg.lapack import Lapack

_Grads: TypeAlias = tuple[Tensor | None, ...]

def _used(*grads: Tensor) -> Tensor:
    """Which vectors the loss depends on, as a row."""

def _quotient(x: Tensor, divisor: Tensor, matters: Tensor) -> Tensor:
    """x / divisor. A divisor of 0 gives NaN, unless the loss does not use those vectors."""

def _over_gaps(x: Tensor, values: Tensor, used: Tensor) -> Tensor:
    """x[i, j] / (values[j] - values[i]) off the diagonal, and 0 on it."""

class Spectral(Lapack): ...

class Eigh(Spectral):
    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]: ...
    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients: ...

class Eigvalsh(Spectral):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

class Eig(Spectral):
    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec]: ...
    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients: ...

class Eigvals(Spectral):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...

class EigResult(NamedTuple):
    """The result of `eig` and `eigh`. The vectors are columns, of unit length."""

    eigenvalues: Tensor
    eigenvectors: Tensor

def eigh(x: Tensor, /) -> EigResult:
    """The eigenvalues, in ascending order, and eigenvectors of the Hermitian part of `x`."""

def eigvalsh(x: Tensor, /) -> Tensor:
    """The eigenvalues, in ascending order, of the Hermitian part of `x`."""

def eig(x: Tensor, /) -> EigResult:
    """The eigenvalues and eigenvectors of any square matrix. They are complex, and in no order."""

def eigvals(x: Tensor, /) -> Tensor:
    """The eigenvalues of any square matrix. They are complex, and in no order."""

class Svd(Spectral):
    full_matrices: bool

    def infer(self, dtype: DType, a: Spec) -> tuple[Spec, Spec, Spec]: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(self, grad: _Grads, out: tuple[Tensor, ...], a: Tensor) -> Gradients: ...

class Svdvals(Spectral):
    def infer(self, dtype: DType, a: Spec) -> Spec: ...
    def compute(self, a: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor) -> Gradients: ...

class SVDResult(NamedTuple):
    """The result of `svd`."""

    U: Tensor
    S: Tensor
    Vh: Tensor

def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """Orthonormal U and Vh, and values S in descending order, with (U * S) @ Vh equal to `x`."""

def svdvals(x: Tensor, /) -> Tensor:
    """The singular values, in descending order."""

def _tolerance(x: Tensor, rtol: float | Tensor | None) -> Tensor:
    """The share of the largest singular value below which one counts as zero."""

def matrix_rank(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """The number of singular values above `rtol` times the largest; by default max(M, N) * eps."""

class Pinv(Spectral):
    def infer(self, dtype: DType, a: Spec, rtol: Spec) -> Spec: ...
    def compute(self, a: Array, rtol: Array) -> Any: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, rtol: Tensor) -> Gradients: ...

def pinv(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero."""
