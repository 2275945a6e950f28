# Made from the source by tools/make_stubs.py.
"""Ops that choose, element by element, among their operands."""

from collections.abc import Callable
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Operand, Tensor
from minitensor.scalar_math import Scalar

class Where(Elementwise):
    @staticmethod
    def scalar(condition: Scalar, x: Scalar, y: Scalar) -> Scalar: ...
    def infer(self, dtype: DType, *operands: Spec) -> Spec | tuple[Spec, ...]: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def numpy_into_for(self, *operands: Spec) -> Callable[..., object]:
        """For `write_where`, whose result is its last operand."""

    def vjp(
        self, grad: Tensor, out: Tensor, condition: Tensor, x: Tensor, y: Tensor
    ) -> Gradients: ...

def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor:
    """x1 where the condition holds, and x2 elsewhere.

    >>> x = mt.tensor([-1, 2])
    >>> mt.where(x > 0, x, 0)
    tensor([0, 2], shape=(2,), dtype=int64)
    """

def masked_fill(x: Tensor, /, mask: Tensor, value: Operand) -> Tensor:
    """A copy of `x` with `value` wherever the mask is true."""

def _filling(name: str, value: Operand, x: Tensor) -> Operand:
    """A value that suits `x`. A number stays one, and takes that dtype by promotion."""

def write_where(name: str, x: Tensor, mask: Tensor, value: Operand) -> None:
    """`masked_fill` in place, for a mask that suits `x`."""

def _shares(grad: Tensor, wins: Tensor, ties: Tensor) -> Tensor: ...

class Maximum(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def maximum(x1: Operand, x2: Operand, /) -> Tensor:
    """The larger of each pair, or NaN if either is. Equal values share the gradient."""

class Minimum(Elementwise):
    @staticmethod
    def scalar(x: Scalar, y: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

def minimum(x1: Operand, x2: Operand, /) -> Tensor:
    """The smaller of each pair, or NaN if either is. Equal values share the gradient."""

class AtLeast(Maximum):
    """A lower bound. Unlike `maximum`, a value that lies on the bound keeps all its gradient."""

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

class AtMost(Minimum):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients: ...

class Clip(Elementwise):
    """AtLeast and then AtMost."""

    @staticmethod
    def scalar(x: Scalar, low: Scalar, high: Scalar) -> Scalar: ...
    def numpy(self, x: Array, low: Array, high: Array) -> Array: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Gradients: ...

def clip(x: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`x` held between two bounds, either of which may be None."""
