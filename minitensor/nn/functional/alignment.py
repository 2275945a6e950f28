"""Connectionist temporal classification: the loss of labels that are not aligned with frames."""

from __future__ import annotations

import math
from collections.abc import Sequence

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import as_int, as_ints
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import in_working_precision
from minitensor.nn.functional.losses import Reduction, check_reduction, reduced
from minitensor.ops.alignment import ctc
from minitensor.ops.checks import require
from minitensor.ops.families import cast
from minitensor.ops.losses import CheckLabel

_NAME = "ctc_loss"


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int] | int,
    target_lengths: Tensor | Sequence[int] | int,
    blank: int = 0,
    reduction: Reduction = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of all the ways in which the frames can spell each target.

    `log_probs` is (frames, N, classes), or so without N. The targets are padded, (N, labels), or
    joined end to end. "mean" first divides each loss by its target's length. A target that its
    frames cannot spell has an infinite loss, or with `zero_infinity` 0, and no gradient.

    >>> log_probs = mt.log(mt.full((2, 1, 2), 0.5))  # "a" is "aa", "a-" or "-a"
    >>> loss = nn.functional.ctc_loss(log_probs, mt.tensor([[1]]), [2], [1])
    >>> round(mt.exp(-loss).item(), 6)
    0.75
    """
    check_reduction(_NAME, reduction)
    (x,), dtype = in_working_precision(_NAME, input=log_probs)
    if x.ndim not in (2, 3):
        raise ShapeError(f"{_NAME}: log_probs must be (frames, N, classes), not {x.shape}")
    frames = x if x.ndim == 3 else x[:, None]
    count, _, classes = frames.shape
    if not 0 <= as_int(_NAME, blank) < classes:
        raise IndexError(f"{_NAME}: blank {blank} is out of range for {classes} classes")
    durations = _lengths("input_lengths", input_lengths, frames, count)
    labels, lengths = _padded(as_tensor(_NAME, targets), target_lengths, frames, blank)

    losses = ctc(frames, labels, durations, lengths, int(blank))
    losses = mt.where(losses == math.inf, 0 if zero_infinity else math.inf, losses)
    if reduction == "mean":
        losses = losses / mt.maximum(lengths, 1)
    return cast(reduced(losses if x.ndim == 3 else losses[0], reduction), dtype)


def _lengths(role: str, given: Tensor | Sequence[int] | int, frames: Tensor, most: int) -> Tensor:
    if not isinstance(given, Tensor):
        given = mt.tensor(as_ints(_NAME, given), dtype=dtypes.int64)
    if given.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{_NAME}: {role} must be integers, not {given.dtype}")
    if given.size != frames.shape[1]:
        raise ShapeError(
            f"{_NAME}: {given.size} {role} do not suit log_probs of {frames.shape}, whose batch "
            "is axis 1"
        )
    require((given >= 0) & (given <= most), given, f"{_NAME}: {role} must be from 0 to {most}")
    # A copy, since the kernels trust it, and the caller's may share memory with a NumPy array.
    return given.reshape(given.size).astype(dtypes.int64, device=frames.device)


def _padded(
    targets: Tensor, given: Tensor | Sequence[int] | int, frames: Tensor, blank: int
) -> tuple[Tensor, Tensor]:
    """The checked labels as a matrix, and how many each row has."""
    _, batch, classes = frames.shape
    if targets.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{_NAME}: targets must be integers, not {targets.dtype}")
    if targets.ndim != 1 and (targets.ndim != 2 or len(targets) != batch):
        raise ShapeError(
            f"{_NAME}: targets must be ({batch}, labels), or one vector, not {targets.shape}"
        )
    lengths = _lengths("target_lengths", given, frames, targets.shape[-1])
    targets = targets.to(frames.device, dtypes.int64)
    if targets.ndim == 1 and batch != 1:
        total = mt.sum(lengths)
        require(total == len(targets), total, f"{_NAME}: the lengths must add up to {len(targets)}")
        widths = given.reshape(-1).tolist() if isinstance(given, Tensor) else as_ints(_NAME, given)
        starts = mt.cumulative_sum(lengths) - lengths
        places = starts[:, None] + mt.arange(max(widths, default=0), device=frames.device)
        targets = mt.take(targets, mt.minimum(places, len(targets) - 1))
    targets = targets.reshape(batch, targets.shape[-1])
    counts = mt.arange(targets.shape[1], device=frames.device) < lengths[:, None]
    require(~counts | (targets != blank), targets, f"{_NAME}: a label must not be the blank")
    return apply(CheckLabel(_NAME), mt.where(counts, targets, blank), classes, 0), lengths
