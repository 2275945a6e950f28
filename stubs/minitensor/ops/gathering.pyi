# Made from the source by tools/make_stubs.py.
"""Reading and writing at positions that tensors of indices give."""

from collections.abc import Callable, Sequence
from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Op
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.views import Reshape
from minitensor.scalar_math import Scalar

def counting(length: int) -> Array:
    """0, 1, 2 and so on, in an array that is only to be read."""

def _counted(length: int) -> Array: ...

class CheckIndex(Elementwise):
    """Indices as int64 counted from the front, or an IndexError.

    Gather and Scatter trust their indices, which are therefore always this op's private copy.
    """

    caller: str

    @staticmethod
    def scalar(index: Scalar, length: Scalar) -> Scalar: ...
    def fault(self, index: Array, length: Array) -> IndexError: ...
    def numpy(self, index: Array, length: Array) -> Array: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def result_dtype(self, dtype: DType) -> DType: ...

def checked(name: str, index: Tensor, length: int) -> Tensor:
    """Indices into an axis of some length, made safe for Gather and Scatter."""

@planned
def _checking(name: str, dtype: DType) -> CheckIndex: ...

class Lookup(Op):
    """A selection of a tensor's elements.

    Axis j of the selection runs along the tensor's axis `walks[j]`, if that is not None. The k-th
    index operand, broadcast against the selection, gives the position along axis `picks[k]`.
    """

    walks: tuple[int | None, ...]
    picks: tuple[int, ...]

    def selection(self, shape: Shape, indices: Sequence[Shape]) -> Shape: ...

@planned
def _selection(walks: tuple[int | None, ...], shape: Shape, *indices: Shape) -> Shape: ...
def _own_axes(op: Lookup, shape: Shape, indices: Sequence[Shape]) -> Shape | None:
    """If one index takes whole slices, as in x[:, index]: its shape without the padding."""

@planned
def _numpy_keys(op: Lookup, shape: Shape, *indices: Shape) -> Callable[[Any], tuple[Any, ...]]:
    """What makes NumPy's key from a tuple of the index operands."""

class Gather(Lookup):
    def infer(self, dtype: DType, x: Spec, *indices: Spec) -> Spec: ...
    def numpy(self, x: Array, *indices: Array) -> Any: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *indices: Tensor) -> Gradients: ...

class Scatter(Lookup):
    """Write or add values to a selection. Its kernels work in place; `scattered` makes the copy."""

    add: bool

    @property
    def may_warn(self) -> bool:  # type: ignore[override]
        ...
    def infer(self, dtype: DType, x: Spec, values: Spec, *indices: Spec) -> Spec: ...
    def numpy_into(self, x: Array, values: Array, *rest: Array) -> None: ...
    def numpy_into_for(self, *operands: Spec) -> Callable[..., object] | None: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, values: Tensor, *indices: Tensor
    ) -> Gradients: ...

def _sum_dtype(op: Scatter, shape: Shape, dtype: DType, indices: Sequence[Tensor]) -> DType:
    """A dtype in which the values that may meet at one element add up without stalling."""

@planned
def _wide_enough(op: Scatter, selection: Shape, dtype: DType) -> DType: ...
def scattered(op: Scatter, x: Tensor, values: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """A copy of `x` with values, of its dtype, written or added at checked indices."""

def on_zeros(op: Scatter, shape: Shape, values: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """`scattered`, for zeros of some shape."""

def _scatter(
    op: Scatter, out: Tensor, x: Tensor, values: Tensor, indices: Sequence[Tensor]
) -> None:
    """Make the op's result in a new tensor that has the values of `x`."""

def take(x: Tensor, indices: Tensor, /, axis: int | None = None) -> Tensor:
    """The slices at some indices along an axis, which only a vector may leave out.

    >>> mt.take(mt.tensor([10, 20, 30]), mt.tensor([2, -3]))
    tensor([30, 10], shape=(2,), dtype=int64)
    """

@planned
def _taking(ndim: int, axis: int, index_ndim: int) -> Gather: ...
def padded(index: Tensor, count: int) -> Tensor:
    """A checked index, with more axes of length 1 at its end. The index itself is used up."""

@planned
def _padding(index: Spec, count: int) -> tuple[Reshape, Spec | None]:
    """The op, and its result's spec if NumPy can make that alone."""

def index_along(
    name: str, x: Tensor, index: Tensor, axis: int
) -> tuple[int, Tensor, tuple[int | None, ...]]:
    """The axis, the checked index, and the walks for an index that has all the axes of `x`."""

@planned
def _along(name: str, x: Spec, index: Spec, axis: int) -> tuple[CheckIndex, Gather, int, bool]:
    """The two ops, the length of the axis, and whether the index covers all of the other axes."""

def take_along_axis(x: Tensor, indices: Tensor, /, axis: int = -1) -> Tensor:
    """The elements at `indices` along one axis. The other axes broadcast."""

def take_trusted(x: Tensor, index: Tensor, axis: int) -> Tensor:
    """`take_along_axis`, for int64 indices that are known to be in range and that no user holds."""

def corner(name: str, x: Tensor, shape: Shape) -> Tensor:
    """The part of `x` that an index of some shape covers."""

def gather(x: Tensor, /, axis: int, index: Tensor) -> Tensor:
    """out[i, j] = x[index[i, j], j] for axis 0, and so on. The result has the index's shape."""
