"""The ops of losses that must look at their operands' values, as they do inside their kernels."""

from __future__ import annotations

import math

import numpy as np

import minitensor as mt
from minitensor import scalar_math
from minitensor.core import dtypes
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients, Keep, Transform
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import DENSE, Primitive
from minitensor.scalar_math import Scalar

_LOWEST_LOG = -100.0


class CheckLabel(Elementwise):
    """Class labels as int64, with 0 for the one that is ignored; or an IndexError."""

    caller: str

    transforms = (Transform.NONE,)

    @staticmethod
    def scalar(label: Scalar, classes: Scalar, ignored: Scalar) -> Scalar:
        if label != ignored and not 0 <= label < classes:
            raise IndexError
        return 0 if label == ignored else np.int64(label)

    def fault(self, labels: Array, classes: Array, ignored: Array) -> IndexError:
        bad = self._outside(labels, classes, ignored).flat[0]
        return IndexError(f"{self.caller}: label {bad} is out of range for {classes} classes")

    def numpy(self, labels: Array, classes: Array, ignored: Array) -> Array:
        if self._outside(labels, classes, ignored).size:
            raise self.fault(labels, classes, ignored)
        return np.where(labels == int(ignored), 0, labels.astype(np.int64))

    def _outside(self, labels: Array, classes: Array, ignored: Array) -> Array:
        is_bad = ((labels < 0) | (labels >= int(classes))) & (labels != int(ignored))
        return np.asarray(labels[is_bad])

    def result_dtype(self, dtype: DType) -> DType:
        return dtypes.int64


class Nll(Primitive):
    """Minus the sum or the mean of each row's value at its int64 label, on the CPU."""

    ignore_index: int
    mean: bool

    transforms = (DENSE, Transform.CONTIGUOUS)
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, x: Spec, labels: Spec) -> Spec:
        return dense((), dtype)

    def fault(self, x: Array, labels: Array) -> IndexError:
        limits = np.asarray(x.shape[1]), np.asarray(self.ignore_index)
        return CheckLabel("nll_loss").fault(labels, *limits)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, labels: Tensor) -> Gradients:
        return apply(NllGrad(self, x._spec.shape[1]), grad, labels), None


class NllGrad(Primitive):
    """The adjoint of a loss, which is linear: zeros, with a share of `grad` at each label."""

    loss: Nll
    classes: int

    transforms = Nll.transforms
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, grad: Spec, labels: Spec) -> Spec:
        return dense((labels.size, self.classes), dtype)

    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, labels: Tensor) -> Gradients:
        return apply(self.loss, grad, labels), None


def _weighed(share: Scalar, loss: Scalar) -> Scalar:
    return share * (0.0 if share == 0.0 and abs(loss) == math.inf else loss)


class Weigh(Elementwise):
    """share * loss, where a share of 0 gives 0 even of an infinite loss."""

    accepts = dtypes.REAL
    keeps = Keep.OTHERS
    scalar = staticmethod(_weighed)

    def numpy(self, share: Array, loss: Array) -> Array:
        return np.asarray(share * np.where((share == 0) & np.isinf(loss), 0, loss))

    def vjp(self, grad: Tensor, out: Tensor, share: Tensor, loss: Tensor) -> Gradients:
        return lambda: weigh(grad, loss), lambda: weigh(share, grad)


def weigh(share: Tensor, loss: Tensor) -> Tensor:
    return apply(Weigh(), share, loss)


class Huber(Elementwise):
    """Huber's loss of x - y, with its bend at `delta`, over a divisor."""

    accepts = dtypes.WIDE_REAL

    @staticmethod
    def scalar(x: Scalar, y: Scalar, delta: Scalar, divisor: Scalar) -> Scalar:
        size = abs(x - y)
        held = delta if size > delta else size
        return held * (size - 0.5 * held) / divisor

    def numpy(self, x: Array, y: Array, delta: Array, divisor: Array) -> Array:
        size = abs(x - y)
        held = np.minimum(size, delta)
        return np.asarray(held * (size - 0.5 * held) / divisor)

    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor, delta: Tensor, divisor: Tensor
    ) -> Gradients:
        share = grad * (mt.clip(x - y, -delta, delta) / divisor)
        return share, lambda: -share, None, None


class OneHot(Elementwise):
    @staticmethod
    def scalar(label: Scalar, place: Scalar) -> Scalar:
        return label == place

    numpy = scalar


class BinaryCrossEntropy(Elementwise):
    accepts = dtypes.REAL

    @staticmethod
    def scalar(p: Scalar, y: Scalar) -> Scalar:
        if not (0.0 <= p <= 1.0 and 0.0 <= y <= 1.0):
            raise ValueError
        log_no = scalar_math.log1p(-p) if p < 1.0 else _LOWEST_LOG
        return (y - 1.0) * log_no - y * max(scalar_math.log(p), _LOWEST_LOG)

    def fault(self, p: Array, y: Array) -> ValueError:
        inputs, targets = (np.extract(~((x >= 0) & (x <= 1)), x) for x in (p, y))
        if not inputs.size:
            return ValueError(f"binary_cross_entropy: the target {targets[0]} is not in [0, 1]")
        return ValueError(
            f"binary_cross_entropy: the input {inputs[0]} is not a probability; for logits use "
            "binary_cross_entropy_with_logits"
        )

    def vjp(self, grad: Tensor, out: Tensor, p: Tensor, y: Tensor) -> Gradients:
        # Where the loss is held, the gradient is large but finite, so that p can come back.
        return (
            lambda: grad * (p - y) / mt.clip(p * (1 - p), 1e-12),
            lambda: grad * (mt.clip(mt.log1p(-p), _LOWEST_LOG) - mt.clip(mt.log(p), _LOWEST_LOG)),
        )


class Logistic(Elementwise):
    """-yes log(sigmoid(x)) - no log(sigmoid(-x)). A share of 0 gives 0, as in `Weigh`."""

    accepts = dtypes.WIDE_REAL

    @staticmethod
    def scalar(x: Scalar, yes: Scalar, no: Scalar) -> Scalar:
        rest = scalar_math.log1p(scalar_math.exp(-abs(x)))
        if_yes, if_no = rest - x if x < 0.0 else rest, rest + x if x > 0.0 else rest
        return _weighed(yes, if_yes) + _weighed(no, if_no)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, yes: Tensor, no: Tensor) -> Gradients:
        return (
            lambda: grad * apply(LogisticSlope(), x, yes, no),
            lambda: weigh(grad, apply(self, x, 1.0, 0.0)),
            lambda: weigh(grad, apply(self, x, 0.0, 1.0)),
        )


class LogisticSlope(Elementwise):
    """The derivative of `Logistic` in x."""

    accepts = dtypes.WIDE_REAL

    @staticmethod
    def scalar(x: Scalar, yes: Scalar, no: Scalar) -> Scalar:
        return no * scalar_math.sigmoid(x) - yes * scalar_math.sigmoid(-x)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, yes: Tensor, no: Tensor) -> Gradients:
        up, down = grad * mt.sigmoid(x), mt.sigmoid(-x)
        return lambda: (yes + no) * up * down, lambda: -grad * down, up
