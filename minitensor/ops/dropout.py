"""Dropout: a random mask, and the op that applies it. Only the mask is kept for the gradient."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minitensor.core import convert, dtypes
from minitensor.core.dispatch import apply_many
from minitensor.core.op import Elementwise, Gradients, Keep, Transform
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.ops.creation import Generate
from minitensor.ops.random import Rand, bits_at, reserve
from minitensor.scalar_math import Scalar


class DropoutMask(Generate):
    """True where a random number of 53 bits is at least `floor`."""

    @staticmethod
    def scalar(position: Scalar, counter: Scalar, floor: Scalar) -> Scalar:
        return bits_at(position, counter) >> np.uint64(11) >= floor

    def numpy(self, counter: Array, floor: Array) -> Any:
        return self.scalar(self.positions(), counter, floor).reshape(self.shape)


class Dropout(Elementwise):
    scale: float  # also the last operand, which is how the formula gets it

    accepts = dtypes.REAL
    transforms = (Transform.CAST, Transform.NONE, Transform.CAST)
    keeps = Keep.OTHERS
    wide_scalars = True

    @staticmethod
    def scalar(x: Scalar, kept: Scalar, scale: Scalar) -> Scalar:
        return x * (scale if kept else 0.0)  # a product, so that a NaN is not hidden

    def numpy(self, x: Array, kept: Array, scale: Array) -> Any:
        return x * (scale * kept)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, kept: Tensor, scale: Tensor) -> Gradients:
        return apply_many(self, grad, kept, self.scale)[0], None, None


def dropped(x: Tensor, p: float, mask_shape: Shape) -> Tensor:
    """`x` zeroed with probability p and otherwise divided by 1 - p. The mask is broadcast."""
    floor = convert.from_number("dropout", math.ceil(p * 2**53), dtypes.uint64)
    mask = DropoutMask(mask_shape, dtypes.bool_, x.device)
    kept = apply_many(mask, reserve(math.prod(mask_shape)), floor)[0]
    scale = 1 / (1 - p) if p < 1 else 0.0
    return apply_many(Dropout(scale), x, kept, scale)[0]


def noise(shape: Shape, like: Tensor) -> Tensor:
    """For a layer, draws from [0, 1) in at least float32. Like the masks, they differ by rank."""
    op = Rand(shape, dtypes.compute_dtype(like.dtype), like.device)
    return apply_many(op, reserve(math.prod(shape)))[0]
