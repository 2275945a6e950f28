# Made from the source by tools/make_stubs.py.
"""Weighted sums of a few samples along an axis: what resizing and warping an image come to."""

from typing import Any
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive

class Blend(Primitive):
    """out[b, o, j, i] is the sum over t of weights[b, t, j] * x[b, o, index[b, t, j], i].

    The operands are x, the index and the weights. The indices are trusted.
    """

    def infer(self, dtype: DType, x: Spec, index: Spec, weights: Spec) -> Spec: ...
    def numpy(self, x: Array, index: Array, weights: Array) -> Any: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, index: Tensor, weights: Tensor
    ) -> Gradients: ...

class Spread(Primitive):
    """The transpose of Blend: each value is shared out along an axis of some length."""

    length: int

    def infer(self, dtype: DType, x: Spec, index: Spec, weights: Spec) -> Spec: ...
    def numpy_into(self, x: Array, index: Array, weights: Array, out: Array) -> None: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, index: Tensor, weights: Tensor
    ) -> Gradients: ...

def _of_weights(samples: Tensor, index: Tensor, blends: Tensor) -> Tensor: ...
def blend(x: Tensor, axis: int, index: Tensor, weights: Tensor) -> Tensor:
    """`Blend` along an axis. The tables are (taps, length), or a stack along x's first axis."""
