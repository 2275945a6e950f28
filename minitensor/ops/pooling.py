"""Pooling over the last two axes."""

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


class Windows(NamedTuple):
    """The windows along one axis. With a `kernel` of 0 they adapt, to cover the axis evenly."""

    length: int
    number: int
    kernel: int = 0
    stride: int = 1
    padding: int = 0
    dilation: int = 1

    def places(self, window: int) -> range:
        """The positions on the axis that a window covers."""
        if not self.kernel:
            return range(
                window * self.length // self.number, -(-(window + 1) * self.length // self.number)
            )
        start = window * self.stride - self.padding
        end = min(start + self.kernel * self.dilation, self.length)
        return range(start if start >= 0 else start % self.dilation, end, self.dilation)


class Pool(Primitive):
    rows: Windows
    columns: Windows

    keeps = Keep.NOTHING


class MaxPool(Pool):
    """Each window's first largest value, or its last NaN; and, as int32, its place in the plane."""

    byproducts = 1

    def infer(self, dtype: DType, x: Spec) -> tuple[Spec, ...]:
        shape = (*x.shape[:-2], self.rows.number, self.columns.number)
        return dense(shape, dtype), dense(shape, dtypes.int32)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, places: Tensor) -> Gradients:
        return (apply(MaxPoolGrad(self.rows, self.columns), grad, places),)


class MaxPoolGrad(Pool):
    """Zeros, with each window's gradient added at the place that MaxPool found."""

    transforms = (DENSE, Transform.CONTIGUOUS)
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, grad: Spec, places: Spec) -> Spec:
        return dense((*grad.shape[:-2], self.rows.length, self.columns.length), dtype)

    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, places: Tensor) -> Gradients:
        return mt.take_along_axis(grad.flatten(-2), places.flatten(-2)).reshape(first.shape), None


class AveragePool(Pool):
    """Each window's sum over a divisor; or, if `spreads`, the transpose of that: its gradient."""

    counts_padding: bool
    divisor: int  # or 0 for each window's own size
    spreads: bool

    def size(self) -> Pair:
        rows, columns = self.rows, self.columns
        return (rows.length, columns.length) if self.spreads else (rows.number, columns.number)

    def infer(self, dtype: DType, x: Spec) -> Spec:
        return dense((*x.shape[:-2], *self.size()), dtype)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        op = AveragePool(
            self.rows, self.columns, self.counts_padding, self.divisor, not self.spreads
        )
        return (apply(op, grad),)
