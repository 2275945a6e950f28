# Made from the source by tools/make_stubs.py.
"""Matrix products, and the contractions that are made of them."""

from collections.abc import Callable, Sequence
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.views import Reshape

def _swapped(values: Shape, swap: bool) -> Shape: ...

class Matmul(Op):
    """a @ b for stacks of matrices, plus a bias vector if there is a third operand.

    As in BLAS, either factor may be given as its transpose. So a linear layer and its gradients
    make no views, and each gradient comes out contiguous.
    """

    transpose_a: bool
    transpose_b: bool

    def factors(self, a: Spec, b: Spec) -> list[tuple[Shape, Shape]]:
        """The shape and strides of each factor as it is multiplied."""

    def infer(self, dtype: DType, a: Spec, b: Spec, bias: Spec | None = None) -> Spec: ...
    def numpy_into(self, a: Array, b: Array, *rest: Array) -> None: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None:
        """For two matrices, `dot` takes half the time of `np.matmul`."""

    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor, *bias: Tensor) -> Gradients: ...

class VectorProduct(Op):
    """a @ b for a vector and a matrix or two vectors, with none of the views that Matmul needs."""

    def numpy_into(self, a: Array, b: Array, out: Array) -> None: ...
    def infer(self, dtype: DType, a: Spec, b: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Gradients: ...

def _gradient(op: Matmul, x: Tensor, y: Tensor, operand: Spec) -> Tensor:
    """An operand's gradient. That of `w.T` is transposed too, so that the one of `w` is dense."""

def _summed(op: Matmul, x: Tensor, y: Tensor, shape: Shape) -> Tensor:
    """A product of some shape. The batch axes that this lacks join the product's own sum."""

@planned
def _spread(left: Shape, right: Shape, own: Shape) -> tuple[Shape, tuple[int, ...]]:
    """A product's batch, and the axes of it along which an operand was broadcast."""

def _as_rows(x: Tensor) -> Tensor: ...
@planned
def _stacking(shape: Shape) -> Reshape: ...
def matmul(x1: Tensor | Array, x2: Tensor | Array, /) -> Tensor:
    """x1 @ x2. Axes before the last two broadcast, and a vector counts as a row or a column.

    >>> mt.matmul(mt.ones(5, 2, 3), mt.ones(3)).shape
    (5, 2)
    """

def tensordot(
    x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Tensor:
    """The sum of products over pairs of axes; an integer pairs x1's last with x2's first."""

def vectors_last(name: str, x1: Tensor, x2: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Two operands with their vectors, which must have one length, along the last axis."""

def vecdot(x1: Tensor, x2: Tensor, /, axis: int = -1) -> Tensor:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast."""
