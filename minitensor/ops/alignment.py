"""Connectionist temporal classification: the loss of labels that are not aligned with frames."""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.dtypes import DType
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.op import Gradients, Keep, Transform
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import DENSE, Primitive, gradients_of


class Aligning(Primitive):
    """The operands are (frames, N, classes), the labels, and each sample's numbers of both.

    All have been checked. A sample's states are its labels with a blank before and after each.
    """

    blank: int

    transforms = (DENSE, Transform.CONTIGUOUS)


class Ctc(Aligning):
    """Each sample's loss; and the log-probability of each state after each frame."""

    keeps = Keep.OPERANDS
    byproducts = 1

    def infer(self, dtype: DType, x: Spec, labels: Spec, *counts: Spec) -> tuple[Spec, Spec]:
        frames, batch, _ = x.shape
        table = batch, frames + 1, 2 * labels.shape[1] + 3
        return dense((batch,), dtype), dense(table, dtypes.float64)

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *rest: Tensor) -> Gradients:
        labels, durations, lengths, _ = rest
        if is_grad_enabled():
            (of_x,) = gradients_of(
                lambda x: _by_steps(x, labels, durations, lengths, self.blank), grad, [x]
            )
        else:
            of_x = apply(CtcGrad(self.blank), x, *rest, grad)
        return of_x, None, None, None


class CtcGrad(Aligning):
    """The last operands are Ctc's table and the gradient of its losses."""

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> Spec:
        return dense(x.shape, dtype)


def ctc(x: Tensor, labels: Tensor, durations: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """Each sample's loss."""
    if x.device is CPU:
        return apply_many(Ctc(blank), x, labels, durations, lengths)[0]
    return _by_steps(x, labels, durations, lengths, blank)


def _by_steps(x: Tensor, labels: Tensor, durations: Tensor, lengths: Tensor, blank: int) -> Tensor:
    batch, width = labels.shape
    # Whatever the frames past a sample's end hold, it must not reach the gradients.
    live = (mt.arange(len(x), device=x.device)[:, None] < durations)[..., None]
    of_labels = mt.where(live, mt.take_along_axis(x, labels[None]), 0)
    of_blanks = mt.where(live, x[..., blank, None], 0)
    # The log-probability that the frames so far spell the first k labels is the sum of two parts:
    # the ways that end in a blank, and those that end in label k.
    never = mt.full((batch, 1), -math.inf, dtype=x.dtype, device=x.device)
    in_label = never.broadcast_to((batch, width))
    in_blank = either = mt.concat([mt.zeros_like(never), in_label], 1)
    repeats = labels == mt.roll(labels, 1, 1)  # such a label can only follow a blank
    done = [either]
    for of_blank, of_label in zip(mt.unstack(of_blanks), mt.unstack(of_labels), strict=True):
        before = mt.where(repeats, in_blank[:, :-1], either[:, :-1])
        in_label, in_blank = mt.logaddexp(in_label, before) + of_label, either + of_blank
        either = mt.logaddexp(in_blank, mt.concat([never, in_label], 1))
        done.append(either)
    return -mt.stack(done)[durations, mt.arange(batch, device=x.device), lengths]
