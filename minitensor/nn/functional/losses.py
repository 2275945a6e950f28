"""Losses that compare an input with a target of the same shape."""

from __future__ import annotations

from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.activations import logsigmoid
from minitensor.ops.families import cast, widened
from minitensor.ops.losses import BinaryCrossEntropy, weigh

Reduction: TypeAlias = Literal["mean", "sum", "none"]
DivergenceReduction: TypeAlias = Literal["mean", "batchmean", "sum", "none"]


def check_reduction(name: str, reduction: str, *others: str) -> None:
    if reduction not in ("mean", "sum", "none", *others):
        means = ", ".join(map(repr, ("mean", *others)))
        raise ValueError(f"{name}: reduction must be {means}, 'sum' or 'none', not {reduction!r}")


def reduced(losses: Tensor, reduction: Reduction) -> Tensor:
    return (
        losses if reduction == "none" else mt.sum(losses) if reduction == "sum" else mt.mean(losses)
    )


def _pair(
    name: str, input: Tensor, target: Tensor, reduction: Reduction
) -> tuple[Tensor, Tensor, DType]:
    """The input and the target in one float dtype of at least 32 bits, and the loss's dtype."""
    check_reduction(name, reduction)
    x, target = as_tensor(name, input), as_tensor(name, target)
    if x.shape != target.shape:
        raise ShapeError(
            f"{name}: the input is {x.shape} but the target {target.shape}; reshape one"
        )
    x, dtype = widened(cast(x, mt.result_type(x, target)))
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {dtype} is not supported; build a loss on abs(input - target)")
    return x, cast(target, x.dtype), dtype


def _weighted(name: str, losses: Tensor, weight: Tensor | None) -> Tensor:
    if weight is None:
        return losses
    weight = as_tensor(name, weight)
    if not broadcasts_to(weight.shape, losses.shape):
        raise ShapeError(
            f"{name}: a weight of shape {weight.shape} does not broadcast to {losses.shape}"
        )
    return weigh(weight.to(losses.device, losses.dtype), losses)


def mse_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The squared differences. The shapes must be equal, since broadcasting here is a mistake."""
    x, target, dtype = _pair("mse_loss", input, target, reduction)
    return cast(reduced(mt.square(x - target), reduction), dtype)


def l1_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The absolute differences."""
    x, target, dtype = _pair("l1_loss", input, target, reduction)
    return cast(reduced(mt.abs(x - target), reduction), dtype)


def _huber(difference: Tensor, delta: float) -> Tensor:
    held = mt.clip(difference, -delta, delta)
    return held * (difference - 0.5 * held)


def huber_loss(
    input: Tensor, target: Tensor, reduction: Reduction = "mean", delta: float = 1.0
) -> Tensor:
    """d² / 2 for a difference d within ±delta, and delta * (|d| - delta / 2) beyond."""
    x, target, dtype = _pair("huber_loss", input, target, reduction)
    if not delta > 0:
        raise ValueError(f"huber_loss: delta must be positive, got {delta}")
    return cast(reduced(_huber(x - target, delta), reduction), dtype)


def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", beta: float = 1.0
) -> Tensor:
    """d² / (2 beta) for a difference d within ±beta, and |d| - beta / 2 beyond."""
    x, target, dtype = _pair("smooth_l1_loss", input, target, reduction)
    if not beta >= 0:
        raise ValueError(f"smooth_l1_loss: beta must not be negative, got {beta}")
    losses = _huber(x - target, beta) / beta if beta else mt.abs(x - target)
    return cast(reduced(losses, reduction), dtype)


def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """-y log(p) - (1 - y) log(1 - p), for probabilities p. Each log is held above -100.

    An input or a target outside [0, 1] is a ValueError.
    """
    name = "binary_cross_entropy"
    if (given := as_tensor(name, input).dtype) not in dtypes.REAL:
        raise DTypeError(f"{name}: the input must be float probabilities, not {given}")
    x, target, dtype = _pair(name, input, target, reduction)
    losses = _weighted(name, apply(BinaryCrossEntropy(), x, target), weight)
    return cast(reduced(losses, reduction), dtype)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: Reduction = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of sigmoid(input), accurate for any logit.

    `pos_weight` multiplies the term for a target of 1, and `weight` the whole.

    >>> nn.functional.binary_cross_entropy_with_logits(mt.tensor([-200.0]), mt.ones(1)).item()
    200.0
    """
    name = "binary_cross_entropy_with_logits"
    x, target, dtype = _pair(name, input, target, reduction)
    if_yes = _weighted(name, weigh(target, logsigmoid(x)), pos_weight)
    losses = weigh(target - 1, logsigmoid(-x)) - if_yes
    return cast(reduced(_weighted(name, losses, weight), reduction), dtype)


def kl_div(
    input: Tensor,
    target: Tensor,
    *,
    reduction: DivergenceReduction = "mean",
    log_target: bool = False,
) -> Tensor:
    """target * (log(target) - input), for an input of log-probabilities; 0 where the target is.

    "batchmean" divides the sum by the length of the first axis, which gives the mean divergence.
    "mean" divides it by the number of elements.
    """
    check_reduction("kl_div", reduction, "batchmean")
    x, target, dtype = _pair("kl_div", input, target, "none")
    shares = mt.exp(target) if log_target else target
    absent = shares == 0
    log_shares = target if log_target else mt.log(mt.where(absent, 1, target))
    losses = shares * mt.where(absent & ~mt.isnan(x), 0, log_shares - x)
    if reduction == "batchmean":
        return cast(mt.sum(losses) / (len(x) if x.ndim else 1), dtype)
    return cast(reduced(losses, reduction), dtype)
