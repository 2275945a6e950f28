"""Padding of the last two axes in one pass. It is for the CPU; `pad` composes any other."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep, Op, Transform
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import widened
from minitensor.ops.primitive import Pair
from minitensor.ops.slices import narrow

PadMode: TypeAlias = Literal["constant", "reflect", "replicate", "circular"]


class Pad(Op):
    """Of a tensor that has elements, and a 0-d value of its dtype. A vector is one row."""

    rows: Pair  # how many to add before and after
    columns: Pair
    mode: PadMode

    transforms = (Transform.CONTIGUOUS,)
    keeps = Keep.NOTHING
    computes = may_warn = False

    def infer(self, dtype: DType, x: Spec, value: Spec) -> Spec:
        height = [n + sum(self.rows) for n in x.shape[-2:-1]]
        return dense((*x.shape[:-2], *height, x.shape[-1] + sum(self.columns)), dtype)

    def sources(self, length: int, sides: Pair) -> Array:
        """For each place along a padded axis, the one that it copies."""
        places = np.arange(-sides[0], length + sides[1])
        if self.mode == "reflect":
            return np.asarray(length - 1 - abs(length - 1 - abs(places)))
        return places % length if self.mode == "circular" else places.clip(0, length - 1)

    def numpy_into(self, x: Array, value: Array, out: Array) -> None:
        x, out = np.atleast_2d(x, out)
        height, width = x.shape[-2:]
        if self.mode == "constant":
            out[...] = value
            out[..., self.rows[0] :, self.columns[0] :][..., :height, :width] = x
        else:
            rows = x.take(self.sources(height, self.rows), -2)
            out[...] = rows.take(self.sources(width, self.columns), -1)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, value: Tensor) -> Gradients:
        grad = grad if self.mode == "constant" else widened(grad)[0]
        for axis, sides in (x.ndim - 2, self.rows), (x.ndim - 1, self.columns):
            grad = self._folded(grad, axis, x.shape[axis], *sides) if any(sides) else grad
        return grad, None

    def _folded(self, grad: Tensor, axis: int, length: int, before: int, after: int) -> Tensor:
        """The middle, with each end added to the places that it was copied from."""
        middle = narrow(grad, axis, before, before + length)
        if self.mode == "constant":
            return middle
        ends: Any = narrow(grad, axis, 0, before), narrow(grad, axis, before + length, None)
        starts = length - before, 0
        if self.mode == "reflect":
            ends, starts = [mt.flip(end, axis) for end in ends], (1, length - 1 - after)
        elif self.mode == "replicate":
            ends, starts = [mt.sum(end, axis, keepdims=True) for end in ends], (0, length - 1)
        total = middle.clone()
        for end, start in zip(ends, starts, strict=True):
            part = narrow(total, axis, start, start + end.shape[axis])
            part += end
        return total
