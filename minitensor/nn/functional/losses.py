"""Losses that compare an input with a target, element by element."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import broadcast, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, widened
from minitensor.ops.losses import BinaryCrossEntropy, Huber, Logistic, weigh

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


def together(name: str, reduction: Reduction, *tensors: Tensor) -> tuple[list[Tensor], DType]:
    """Operands that broadcast, in one float dtype of at least 32 bits; and the loss's dtype."""
    check_reduction(name, reduction)
    given = [as_tensor(name, x) for x in tensors]
    shapes = [x._spec.shape for x in given]
    if len(set(shapes)) > 1:
        try:
            fits = broadcast(shapes) in shapes or len(set(map(len, shapes))) == 1
        except ShapeError:
            fits = False
        if not fits:  # as (N, 1) and (N,), which would pair each with all
            listed = " and ".join(map(str, shapes))
            raise ShapeError(f"{name}: the shapes {listed} do not match; reshape one")
    floats = [x for x in given if x._spec.dtype in dtypes.FLOATING] or given[:1]
    x, dtype = widened(cast(given[0], mt.result_type(*floats)))
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {dtype} is not supported; build a loss on abs(input - target)")
    return [x, *[cast(other, x.dtype) for other in given[1:]]], dtype


def pair(
    name: str, input: Tensor, target: Tensor, reduction: Reduction
) -> tuple[Tensor, Tensor, DType]:
    """`together`, for an input and a target that must have one shape."""
    x, target = as_tensor(name, input), as_tensor(name, target)
    if x.shape != target.shape:
        raise ShapeError(
            f"{name}: the input is {x.shape} but the target {target.shape}; reshape one"
        )
    (x, target), dtype = together(name, reduction, x, target)
    return x, target, dtype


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
    """The squared differences. The shapes must be equal, since broadcasting here is a mistake.

    >>> nn.functional.mse_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    4.625
    """
    x, target, dtype = pair("mse_loss", input, target, reduction)
    return cast(reduced(mt.square(x - target), reduction), dtype)


def l1_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The absolute differences.

    >>> nn.functional.l1_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.75
    """
    x, target, dtype = pair("l1_loss", input, target, reduction)
    return cast(reduced(mt.abs(x - target), reduction), dtype)


def huber_loss(
    input: Tensor, target: Tensor, reduction: Reduction = "mean", delta: float = 1.0
) -> Tensor:
    """d² / 2 for a difference d within ±delta, and delta * (|d| - delta / 2) beyond.

    >>> nn.functional.huber_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """
    x, target, dtype = pair("huber_loss", input, target, reduction)
    if not delta > 0:
        raise ValueError(f"huber_loss: delta must be positive, got {delta}")
    return cast(reduced(apply(Huber(), x, target, delta, 1), reduction), dtype)


def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", beta: float = 1.0
) -> Tensor:
    """d² / (2 beta) for a difference d within ±beta, and |d| - beta / 2 beyond.

    >>> nn.functional.smooth_l1_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """
    x, target, dtype = pair("smooth_l1_loss", input, target, reduction)
    if not beta >= 0:
        raise ValueError(f"smooth_l1_loss: beta must not be negative, got {beta}")
    losses = apply(Huber(), x, target, beta, beta) if beta else mt.abs(x - target)
    return cast(reduced(losses, reduction), dtype)


def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """-y log(p) - (1 - y) log(1 - p), for probabilities p. Each log is held above -100.

    An input or a target outside [0, 1] is a ValueError.

    >>> nn.functional.binary_cross_entropy(mt.tensor([0.0, 1.0]), mt.ones(2)).item()
    50.0
    """
    name = "binary_cross_entropy"
    if (given := as_tensor(name, input).dtype) not in dtypes.REAL:
        raise DTypeError(f"{name}: the input must be float probabilities, not {given}")
    x, target, dtype = pair(name, input, target, reduction)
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
    x, target, dtype = pair(name, input, target, reduction)
    if pos_weight is None:
        losses = apply(Logistic(), x, target, 1 - target)
    else:  # weighing the target instead would give the weight a gradient of 0 * inf
        positive = _weighted(name, apply(Logistic(), x, target, 0.0), pos_weight)
        losses = positive + apply(Logistic(), x, 0.0, 1 - target)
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

    >>> nn.functional.kl_div(mt.tensor([-0.5, -1.0]), mt.tensor([1.0, 0.0]), reduction="sum").item()
    0.5
    """
    check_reduction("kl_div", reduction, "batchmean")
    x, target, dtype = pair("kl_div", input, target, "none")
    shares = mt.exp(target) if log_target else target
    absent = shares == 0
    log_shares = target if log_target else mt.log(mt.where(absent, 1, target))
    losses = shares * mt.where(absent & ~mt.isnan(x), 0, log_shares - x)
    if reduction == "batchmean":
        return cast(mt.sum(losses) / (len(x) if x.ndim else 1), dtype)
    return cast(reduced(losses, reduction), dtype)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-8,
    reduction: Reduction = "mean",
) -> Tensor:
    """rate - target * log(rate), for counts. The input is the rate's log, or else the rate.

    `full` adds Stirling's approximation of log(target!) where the target is above 1.

    >>> nn.functional.poisson_nll_loss(mt.zeros(1), mt.tensor([3])).item()
    1.0
    """
    (x, counts), dtype = together("poisson_nll_loss", reduction, input, target)
    rate, log_rate = (mt.exp(x), x) if log_input else (x, mt.log(x + eps))
    losses = rate - weigh(counts, log_rate)
    if full:
        n = mt.clip(counts, 1)
        stirling = n * mt.log(n) - n + 0.5 * mt.log(2 * math.pi * n)
        losses = losses + mt.where(counts > 1, stirling, 0)
    return cast(reduced(losses, reduction), dtype)


def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: Reduction = "mean",
) -> Tensor:
    """(log(var) + (input - target)² / var) / 2; `full` adds the constant, log(2π) / 2.

    `var` may be one number, or lack the input's last axis. It counts as at least `eps`, and keeps
    its gradient below that, so that it can come back.

    >>> nn.functional.gaussian_nll_loss(mt.zeros(2), mt.full((2,), 3.0), 1.0).item()
    4.5
    """
    name = "gaussian_nll_loss"
    (x, target), dtype = together(name, reduction, input, target)
    var = mt.tensor(var, dtype=x.dtype) if isinstance(var, int | float) else as_tensor(name, var)
    var = cast(var[..., None] if x.ndim and var.shape == x.shape[:-1] else var, x.dtype)
    if var.size == 1:
        var = var.reshape(())
    elif var.ndim != x.ndim or not broadcasts_to(var.shape, x.shape):
        raise ShapeError(f"{name}: a var of shape {var.shape} does not suit an input of {x.shape}")
    require(~(var < 0), var, f"{name}: var must not be negative")
    var = mt.where(var < eps, var - var.detach() + eps, var)
    losses = 0.5 * (mt.log(var) + mt.square(x - target) / var)
    return cast(reduced(losses + 0.5 * math.log(2 * math.pi) if full else losses, reduction), dtype)
