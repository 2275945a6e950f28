"""Softmax, log-softmax and cross-entropy. Their kernels work on contiguous rows."""

from __future__ import annotations

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_many, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Gradients, Keep, Op, Transform
from minitensor.core.shapes import as_axis
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, widened


class RowWise(Op):
    """Softmax and its logarithm are compiled at every size: NumPy would take seven calls."""

    accepts = dtypes.REAL
    transforms = (Transform.CAST | Transform.CONTIGUOUS,)
    keeps = Keep.RESULT

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> Spec:
        return dense(x.shape, dtype)


class Softmax(RowWise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if is_grad_enabled():
            return (out * (grad - mt.sum(grad * out, -1, keepdims=True)),)
        return (apply(SoftmaxGrad(), grad, out),)


class SoftmaxGrad(RowWise):
    """Softmax's gradient rule in one pass, for when it need not be differentiated."""

    def numpy(self, grad: Array, out: Array) -> Array:
        return np.asarray(out * (grad - (grad * out).sum(-1, np.float64, keepdims=True)))


class LogSoftmax(RowWise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if is_grad_enabled():
            return (grad - mt.exp(out) * mt.sum(grad, -1, keepdims=True),)
        return (apply(LogSoftmaxGrad(), grad, out),)


class LogSoftmaxGrad(RowWise):
    """LogSoftmax's gradient rule in one pass, for when it need not be differentiated."""

    def numpy(self, grad: Array, out: Array) -> Array:
        return np.asarray(grad - np.exp(out) * grad.sum(-1, np.float64, keepdims=True))


def _along(op: RowWise, x: Tensor, axis: int) -> Tensor:
    x = as_tensor(op.name, x)
    ndim = x._spec.ndim
    if x._spec.dtype not in dtypes.WIDE_REAL and (wide := widened(x))[0] is not x:
        return cast(_rows(op, wide[0], axis, ndim), wide[1])
    return _rows(op, x, axis, ndim)


def _rows(op: RowWise, x: Tensor, axis: int, ndim: int) -> Tensor:
    if as_axis(op.name, axis, ndim or 1) == ndim - 1:
        return apply(op, x)
    return apply(op, x.transpose(axis, -1)).transpose(axis, -1) if ndim else apply(op, x[None])[0]


_SOFTMAX, _LOG_SOFTMAX = Softmax(), LogSoftmax()


def softmax(x: Tensor, /, axis: int = -1) -> Tensor:
    """exp(x) / sum(exp(x)) along an axis, without overflow.

    >>> mt.softmax(mt.tensor([1000.0, 1000.0]))
    tensor([0.5, 0.5], shape=(2,), dtype=float32)
    """
    return _along(_SOFTMAX, x, axis)


def log_softmax(x: Tensor, /, axis: int = -1) -> Tensor:
    """log(softmax(x)) along an axis, accurate where the softmax would underflow."""
    return _along(_LOG_SOFTMAX, x, axis)


class Labelled(Op):
    """An op on rows of logits and an int64 class label for each.

    The losses, and so their gradient, are in at least float32.
    """

    ignore_index: int
    mean: bool

    accepts = dtypes.REAL
    transforms = (
        Transform.CAST | Transform.CONTIGUOUS,
        Transform.CONTIGUOUS,
    )

    def fault(self, logits: Array, labels: Array, *rest: Array) -> IndexError:
        classes = logits.shape[-1]
        bad = labels[((labels < 0) | (labels >= classes)) & (labels != self.ignore_index)][0]
        return IndexError(f"cross_entropy: label {bad} is out of range for {classes} classes")


class CrossEntropy(Labelled):
    """Each row's loss, which is 0 if it is ignored; or the mean over the rows that are not."""

    def infer(self, dtype: DType, logits: Spec, labels: Spec) -> Spec:
        return dense(() if self.mean else labels.shape, dtypes.compute_dtype(dtype))

    def vjp(self, grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor) -> Gradients:
        return *apply_many(
            CrossEntropyGrad(self.ignore_index, self.mean), logits, labels, grad
        ), None


class HalfCrossEntropy(CrossEntropy):
    """For a GPU, which reads half-precision logits as they lie. Autocast leaves this name alone."""


class CrossEntropyGrad(Labelled):
    """softmax(logits) - one_hot(labels), times each row's share of `grad`; 0 in ignored rows."""

    def infer(self, dtype: DType, logits: Spec, labels: Spec, grad: Spec) -> Spec:
        return dense(logits.shape, dtype)

    def vjp(
        self, grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor, first: Tensor
    ) -> Gradients:
        logits, grad = widened(logits)[0], widened(grad)[0]
        counts = (labels != self.ignore_index)[:, None]
        p = softmax(mt.where(counts, logits, 0))  # an ignored row may hold anything
        chosen = labels[:, None] == mt.arange(logits.shape[-1], device=labels.device)
        grad = mt.where(counts, grad / mt.maximum(mt.sum(counts), 1) if self.mean else grad, 0)
        scaled = grad * first[..., None]
        return (
            lambda: p * (scaled - mt.sum(scaled * p, -1, keepdims=True)),
            None,
            lambda: mt.sum(grad * mt.where(chosen, p - 1, p), -1),
        )
