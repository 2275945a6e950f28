"""Convolution of (batch, channels, rows, columns), and its two gradients.

Each of the three is linear in both operands, and has the other two as its gradients.
"""

from __future__ import annotations

from typing import NamedTuple

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep, Transform
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import DENSE, Pair, Primitive


class Geometry(NamedTuple):
    """Output o meets tap t at input o * stride + t * dilation - padding, which is 0 if outside."""

    stride: Pair
    padding: Pair
    dilation: Pair
    groups: int


class Windowed(Primitive):
    geometry: Geometry
    size: Pair  # the last two axes of the result

    accepts = dtypes.REAL
    transforms = (Transform.CAST, DENSE)
    keeps = Keep.OTHERS

    def other(self, kind: type[Windowed], a: Tensor, b: Tensor, like: Tensor) -> Tensor:
        return apply(kind(self.geometry, (like.shape[2], like.shape[3])), a, b)


def _of_bias(grad: Tensor, bias: tuple[Tensor, ...]) -> Gradients:
    return [lambda: mt.sum(grad, (0, 2, 3))] * len(bias)


class Convolution(Windowed):
    """Of an input, a weight (outputs, inputs / groups, rows, columns), and perhaps a bias."""

    def infer(self, dtype: DType, x: Spec, weight: Spec, *bias: Spec) -> Spec:
        return dense((x.shape[0], weight.shape[0], *self.size), dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, weight: Tensor, *bias: Tensor) -> Gradients:
        return (
            lambda: self.other(TransposedConvolution, grad, weight, x),
            lambda: self.other(ConvolutionWeightGrad, x, grad, weight),
            *_of_bias(grad, bias),
        )


class TransposedConvolution(Windowed):
    """From a convolution's outputs, by its weight, back to its inputs; perhaps plus a bias."""

    def infer(self, dtype: DType, y: Spec, weight: Spec, *bias: Spec) -> Spec:
        return dense((y.shape[0], weight.shape[1] * self.geometry.groups, *self.size), dtype)

    def vjp(self, grad: Tensor, out: Tensor, y: Tensor, weight: Tensor, *bias: Tensor) -> Gradients:
        return (
            lambda: self.other(Convolution, grad, weight, y),
            lambda: self.other(ConvolutionWeightGrad, grad, y, weight),
            *_of_bias(grad, bias),
        )


class ConvolutionWeightGrad(Windowed):
    """From a convolution's inputs and the gradient of its outputs, that of its weight."""

    def infer(self, dtype: DType, x: Spec, y: Spec) -> Spec:
        return dense((y.shape[1], x.shape[1] // self.geometry.groups, *self.size), dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return (
            lambda: self.other(TransposedConvolution, y, grad, x),
            lambda: self.other(Convolution, x, grad, y),
        )
