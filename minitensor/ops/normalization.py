"""Normalisation: (x - mean) / sqrt(variance + eps) * weight + bias, over sets of elements.

Beside the result, a norm gives each set's mean and its scale, which is 1 / sqrt(variance + eps).
On a GPU x may be in half precision beside float32 weights. Then the result and x's gradient are.
"""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core.dispatch import apply_many
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Elementwise, Gradients, Transform
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.primitive import DENSE, Primitive, gradients_of
from minitensor.scalar_math import Scalar


def _standardised(x: Tensor, axes: tuple[int, ...], eps: float, centred: bool = True) -> Tensor:
    x = x - mt.mean(x, axes, keepdims=True) if centred else x
    return x * mt.rsqrt(mt.mean(x * x, axes, keepdims=True) + eps)


class LayerNorm(Primitive):
    """Each set spans the last axes, as the weight and bias do. Not `centred`, the mean is 0."""

    centred: bool
    eps: float

    transforms = (Transform.CONTIGUOUS, DENSE)
    byproducts = 2

    def infer(self, dtype: DType, x: Spec, weight: Spec, bias: Spec) -> tuple[Spec, ...]:
        sets = dense((math.prod(x.shape[: x.ndim - weight.ndim]),), dtype)
        return dense(x.shape, x.dtype), sets, sets

    def definition(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        y = _standardised(
            cast(x, weight.dtype), tuple(range(-weight.ndim, 0)), self.eps, self.centred
        )
        return cast(y * weight + bias, x.dtype)

    def vjp(
        self,
        grad: Tensor,
        out: Tensor,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        mean: Tensor,
        scale: Tensor,
    ) -> Gradients:
        if is_grad_enabled():
            return gradients_of(self.definition, grad, (x, weight, bias))
        return apply_many(LayerNormGrad(self.centred), grad, x, weight, mean, scale)


class NormGrad(Primitive):
    """From (grad, x, weight, mean, scale), the gradients of x, the weight and the bias."""

    transforms = (Transform.CONTIGUOUS, Transform.CONTIGUOUS, DENSE)

    def infer(
        self, dtype: DType, grad: Spec, x: Spec, weight: Spec, *rest: Spec
    ) -> tuple[Spec, ...]:
        return dense(x.shape, x.dtype), dense(weight.shape, dtype), dense(weight.shape, dtype)


class LayerNormGrad(NormGrad):
    centred: bool


class ChannelNorm(Primitive):
    """For (batch, channels, ...), with a weight and a bias for each channel.

    A set is one of `groups` of one sample's channels; or, if that is 0, one channel of the whole
    batch. In that case two more operands may give the mean and variance to use. The last
    by-product is the variance.
    """

    groups: int
    eps: float

    transforms = (Transform.CONTIGUOUS, DENSE)
    byproducts = 3

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> tuple[Spec, ...]:
        sets = dense((x.shape[0] * self.groups if self.groups else x.shape[1],), dtype)
        return dense(x.shape, x.dtype), sets, sets, sets

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, weight: Tensor, bias: Tensor, *rest: Tensor
    ) -> Gradients:
        *given, mean, scale, _ = rest
        if not is_grad_enabled():
            op = ChannelNormGrad(self.groups, bool(given))
            return *apply_many(op, grad, x, weight, mean, scale), *[None] * len(given)

        def definition(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
            batch, channels, rest = *x.shape[:2], math.prod(x.shape[2:])
            y = cast(x, weight.dtype).reshape(batch, channels, rest)
            if given:
                y = (y - mean[:, None]) * scale[:, None]
            elif self.groups:
                sets = y.reshape(batch, self.groups, channels // self.groups * rest)
                y = _standardised(sets, (2,), self.eps).reshape(y.shape)
            else:
                y = _standardised(y, (0, 2), self.eps)
            return cast(y * weight[:, None] + bias[:, None], x.dtype).reshape(x.shape)

        return *gradients_of(definition, grad, (x, weight, bias)), *[None] * len(given)


class ChannelNormGrad(NormGrad):
    groups: int
    given: bool  # whether the mean and variance were, and so do not depend on x


class RunningStatistics(Elementwise):
    """A running mean and variance, each moved towards a batch's by `momentum`."""

    @staticmethod
    def scalar(
        mean: Scalar,
        variance: Scalar,
        new_mean: Scalar,
        new_variance: Scalar,
        momentum: Scalar,
        unbias: Scalar,
    ) -> Scalar:
        rest = 1.0 - momentum
        return rest * mean + momentum * new_mean, rest * variance + momentum * unbias * new_variance

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        return (dense(operands[0].shape, dtype),) * 2
