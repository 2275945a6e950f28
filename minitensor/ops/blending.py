"""Weighted sums of a few samples along an axis: what resizing and warping an image come to."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep, Transform
from minitensor.core.shapes import with_length
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import DENSE, Primitive


class Blend(Primitive):
    """out[b, o, j, i] is the sum over t of weights[b, t, j] * x[b, o, index[b, t, j], i].

    The operands are x, the index and the weights. The indices are trusted.
    """

    transforms = (DENSE, Transform.CONTIGUOUS, DENSE)
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, x: Spec, index: Spec, weights: Spec) -> Spec:
        return dense(with_length(x.shape, 2, index.shape[2]), dtype)

    def numpy(self, x: Array, index: Array, weights: Array) -> Any:
        taps = x[np.arange(len(x))[:, None, None], :, index]
        return np.einsum("btjoi,btj->boji", taps, weights)

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, index: Tensor, weights: Tensor
    ) -> Gradients:
        return (
            lambda: apply(Spread(x.shape[2]), grad, index, weights),
            None,
            lambda: _of_weights(x, index, grad),
        )


class Spread(Primitive):
    """The transpose of Blend: each value is shared out along an axis of some length."""

    length: int

    transforms = Blend.transforms
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, x: Spec, index: Spec, weights: Spec) -> Spec:
        return dense(with_length(x.shape, 2, self.length), dtype)

    def numpy_into(self, x: Array, index: Array, weights: Array, out: Array) -> None:
        out[...] = 0
        shares = np.einsum("boji,btj->btjoi", x, weights)
        np.add.at(out.swapaxes(1, 2), (np.arange(len(x))[:, None, None], index), shares)

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, index: Tensor, weights: Tensor
    ) -> Gradients:
        return (
            lambda: apply(Blend(), grad, index, weights),
            None,
            lambda: _of_weights(grad, index, x),
        )


def _of_weights(samples: Tensor, index: Tensor, blends: Tensor) -> Tensor:
    ones = mt.ones_like(index[:, :1], dtype=samples.dtype)
    taps = [apply(Blend(), samples, one, ones) for one in mt.split(index, 1, 1)]
    return mt.stack([mt.sum(tap * blends, (1, 3)) for tap in taps], 1)


def blend(x: Tensor, axis: int, index: Tensor, weights: Tensor) -> Tensor:
    """`Blend` along an axis. The tables are (taps, length), or a stack along x's first axis."""
    if index.ndim == 2:
        index, weights, outer = index[None], weights[None], math.prod(x.shape[:axis])
    else:
        outer = math.prod(x.shape[1:axis])
    lines = x.reshape(len(index), outer, x.shape[axis], math.prod(x.shape[axis + 1 :]))
    out = apply(Blend(), lines, index, weights)
    return out.reshape(with_length(x.shape, axis, index.shape[2]))
