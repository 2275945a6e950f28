# Made from the source by tools/make_stubs.py.
"""Dropout: a random mask, and the op that applies it. Only the mask is kept for the gradient."""

from typing import Any
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.creation import Generate
from minitensor.scalar_math import Scalar

class DropoutMask(Generate):
    """True where a random number of 53 bits is at least `floor`."""

    @staticmethod
    def scalar(position: Scalar, counter: Scalar, floor: Scalar) -> Scalar: ...
    def numpy(self, counter: Array, floor: Array) -> Any: ...

class Dropout(Elementwise):
    scale: float

    @staticmethod
    def scalar(x: Scalar, kept: Scalar, scale: Scalar) -> Scalar: ...
    def numpy(self, x: Array, kept: Array, scale: Array) -> Any: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, kept: Tensor, scale: Tensor
    ) -> Gradients: ...

def dropped(x: Tensor, p: float, mask_shape: Shape) -> Tensor:
    """`x` zeroed with probability p and otherwise divided by 1 - p. The mask is broadcast."""

def noise(shape: Shape, like: Tensor) -> Tensor:
    """For a layer, draws from [0, 1) in at least float32. Like the masks, they differ by rank."""
