"""Attention, in blocks, so that the matrix of scores is never held whole."""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Gradients, Keep, Op, Transform
from minitensor.core.shapes import Shape, broadcast
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.primitive import DENSE, Primitive, gradients_of
from minitensor.ops.random import Rand, bits_at
from minitensor.scalar_math import Scalar

_DIGITS = 24  # of a float32 that Rand makes


def survives(position: Scalar, counter: Scalar, threshold: Scalar) -> Scalar:
    """Whether dropout keeps the weight at a position, in row-major order, among all the scores."""
    return np.int64(bits_at(position, counter) >> np.uint64(64 - _DIGITS)) >= threshold


class Attending(Primitive):
    """The first operands are the query, key, value, mask and counter, of any strides.

    The mask is added to the scores. All but the last two axes of these four broadcast. The mask is
    there only if `masked`, and the counter, of the random stream, only if there is `dropout`.
    The mask keeps its dtype: that of the others, or the one in which they are computed.
    """

    scale: float
    causal: bool  # whether query i sees only the keys up to i
    masked: bool
    dropout: float

    accepts = dtypes.REAL

    def transform_of(self, index: int) -> Transform:
        return Transform.CAST if index < 3 else Transform.NONE

    def by_value(self, operand: Spec, is_last: bool) -> bool:
        return operand.dtype is dtypes.uint64

    def batch(self, operands: tuple[Spec, ...]) -> Shape:
        return broadcast([x.shape[:-2] for x in operands[: 3 + self.masked]])

    def threshold(self) -> int:
        """What `survives` takes."""
        return math.ceil(self.dropout * (1 << _DIGITS))

    def boost(self) -> float:
        """The factor for the weights that dropout keeps."""
        return 1 / (1 - self.dropout) if self.dropout < 1 else 0.0


class Attention(Attending):
    """softmax(scale * query @ key.mT + mask) @ value, with zeros for a row that sees no key.

    The by-products are each row's largest score, and 1 / sum(exp(score - largest)). For a row that
    sees no key both are 0. They are in at least float32.
    """

    keeps = Keep.OPERANDS | Keep.RESULT
    byproducts = 2

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        rows = dense((*self.batch(operands), operands[0].shape[-2]), dtypes.compute_dtype(dtype))
        return dense((*rows.shape, operands[2].shape[-1]), dtype), rows, rows

    def definition(self, query: Tensor, key: Tensor, value: Tensor, *rest: Tensor) -> Tensor:
        dtype = query.dtype
        query, key, value = (cast(x, dtypes.compute_dtype(dtype)) for x in (query, key, value))
        seen = mt.ones(query.shape[-2], key.shape[-2], dtype=dtypes.bool_, device=query.device)
        seen = mt.tril(seen) if self.causal else seen
        seen = seen & (rest[0] != -math.inf) if self.masked else seen
        if self.masked or self.causal:  # what no query sees may hold anything, NaN too
            is_used = mt.any(seen, -2)[..., None]
            key, value = mt.where(is_used, key, 0), mt.where(is_used, value, 0)
        scores = query * self.scale @ key.mT
        scores = mt.where(seen, scores + rest[0] if self.masked else scores, -math.inf)
        blind = mt.all(scores == -math.inf, -1, keepdims=True)
        weights = mt.where(blind, 0, mt.softmax(mt.where(blind, 0, scores)))
        if self.dropout:
            shape = (*broadcast([weights.shape[:-2], value.shape[:-2]]), *weights.shape[-2:])
            drawn = apply(Rand(shape, dtypes.float32, weights.device), rest[-1])
            weights = mt.where(drawn >= self.threshold() / 2**_DIGITS, weights * self.boost(), 0)
        return cast(weights @ value, dtype)

    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients:
        given = operands[:-2]
        if is_grad_enabled() or (self.masked and given[3].requires_grad):
            return gradients_of(self.definition, grad, given)
        op: Op = AttentionGrad(self.scale, self.causal, self.masked, self.dropout)
        return *apply_many(op, *operands, out, grad), *[None] * (len(given) - 3)


class AttentionGrad(Attending):
    """After Attention's operands come its by-products, its result, and that result's gradient.

    These are the gradients of the query, key and value, each with the whole batch's axes.
    """

    def transform_of(self, index: int) -> Transform:
        later = index - 3 - self.masked - bool(self.dropout)
        if later < 0:
            return super().transform_of(index)
        return (Transform.CONTIGUOUS, Transform.CONTIGUOUS, DENSE, Transform.CAST)[later]

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]:
        return tuple(dense((*self.batch(operands), *x.shape[-2:]), dtype) for x in operands[:3])
