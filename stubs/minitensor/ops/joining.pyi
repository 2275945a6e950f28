# Made from the source by tools/make_stubs.py.
"""New tensors put together from copies of others."""

from collections.abc import Callable, Sequence
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.plan import planned
from minitensor.core.registry import Call
from minitensor.core.shapes import Axes, ShapeLike
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

class Concat(Op):
    axis: int

    def infer(self, dtype: DType, *parts: Spec) -> Spec: ...
    def with_axis(self, call: Call) -> Call:
        """The call as a kernel that works from addresses takes it: each part has the axis."""

    def numpy_into(self, *arrays: Array) -> None: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def vjp(self, grad: Tensor, out: Tensor, *parts: Tensor) -> Gradients: ...

class Stack(Concat):
    """The same for parts that lack the axis, and have one shape."""

    def infer(self, dtype: DType, *parts: Spec) -> Spec: ...
    def with_axis(self, call: Call) -> Call: ...
    def numpy_into(self, *arrays: Array) -> None: ...
    def numpy_for(self, result: Spec, *operands: Spec) -> Callable[..., Array] | None: ...
    def vjp(self, grad: Tensor, out: Tensor, *parts: Tensor) -> Gradients: ...

def _parts(name: str, arrays: Sequence[Tensor]) -> Sequence[Tensor]: ...
@planned
def _along(kind: type[Concat], axis: int, ndim: int) -> Concat: ...
def concat(arrays: Sequence[Tensor], /, axis: int | None = 0) -> Tensor:
    """Tensors joined along an axis that they have; with `axis=None`, flattened and joined.

    >>> mt.concat([mt.zeros(1, 2), mt.ones(3, 2)]).shape
    (4, 2)
    """

def stack(arrays: Sequence[Tensor], /, axis: int = 0) -> Tensor:
    """Tensors of one shape joined along a new axis."""

def roll(x: Tensor, /, shift: ShapeLike, axis: Axes = None) -> Tensor:
    """`x` with its elements moved along axes. What falls off one end comes in at the other."""

def _repeated(x: Tensor, axis: int, times: int, *, each: bool) -> Tensor:
    """Each element along an axis, or the whole run of them, repeated."""

def tile(x: Tensor, repetitions: ShapeLike, /) -> Tensor:
    """Copies of `x` laid side by side, so many along each axis, counted from the last."""

def repeat(x: Tensor, repeats: int | Tensor, /, axis: int | None = None) -> Tensor:
    """Each element repeated along an axis, or in the flattened tensor; `repeats` may vary."""
