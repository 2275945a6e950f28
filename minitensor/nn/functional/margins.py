"""Losses that ask for a margin between scores, or between distances."""

from __future__ import annotations

import math
from collections.abc import Callable

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.activations import logsigmoid
from minitensor.nn.functional.arguments import reported_as
from minitensor.nn.functional.labels import check_labels, class_axis
from minitensor.nn.functional.losses import (
    Reduction,
    binary_cross_entropy_with_logits,
    check_reduction,
    pair,
    reduced,
    together,
)
from minitensor.nn.functional.vectors import pairwise_distance
from minitensor.ops.checks import require
from minitensor.ops.families import cast, widened
from minitensor.ops.losses import CheckLabel, weigh
from minitensor.ops.sorting import Searchsorted


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """max(0, margin - target * (input1 - input2)). A target of 1 ranks input1 higher; -1, input2.

    >>> a, b = mt.tensor([1.0, 5.0]), mt.tensor([3.0, 3.0])
    >>> nn.functional.margin_ranking_loss(a, b, mt.ones(2), reduction="none").tolist()
    [2.0, 0.0]
    """
    (a, b, sign), dtype = together("margin_ranking_loss", reduction, input1, input2, target)
    return cast(reduced(mt.clip(margin - sign * (a - b), 0), reduction), dtype)


def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, *, reduction: Reduction = "mean"
) -> Tensor:
    """For distances: the input where the target is 1, and max(0, margin - input) where it is -1.

    >>> nn.functional.hinge_embedding_loss(mt.tensor([0.5, 0.25]), mt.tensor([1, -1])).item()
    0.625
    """
    name = "hinge_embedding_loss"
    (x, sign), dtype = together(name, reduction, input, target)
    losses = mt.where(_is_alike(name, sign), x, mt.clip(margin - x, 0))
    return cast(reduced(losses, reduction), dtype)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """For pairs of vectors: 1 - cos where the target is 1, and max(0, cos - margin) where it is -1.

    >>> nn.functional.cosine_embedding_loss(mt.eye(2), mt.eye(2).flip(0), mt.tensor([1, -1])).item()
    0.5
    """
    name = "cosine_embedding_loss"
    (a, b), dtype = together(name, reduction, input1, input2)
    sign = as_tensor(name, target)
    pairs = mt.broadcast_shapes(a.shape, b.shape)[:-1]
    if not a.ndim == b.ndim == sign.ndim + 1 <= 2 or sign.shape not in (pairs, (1,)):
        raise ShapeError(
            f"{name}: the inputs {a.shape} and {b.shape} and the target {sign.shape} are not "
            "(N, features), (N, features) and (N,), or so without N"
        )
    squares = (mt.sum(a * a, -1) + 1e-12) * (mt.sum(b * b, -1) + 1e-12)
    cosine = mt.sum(a * b, -1) / mt.sqrt(squares)
    losses = mt.where(_is_alike(name, sign), 1 - cosine, mt.clip(cosine - margin, 0))
    return cast(reduced(losses, reduction), dtype)


def _is_alike(name: str, sign: Tensor) -> Tensor:
    alike = sign == 1
    require(alike | (sign == -1), sign, f"{name}: a target must be 1 or -1, as 2 * label - 1 is")
    return alike


def soft_margin_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """log(1 + exp(-target * input)), for targets of 1 and -1.

    >>> nn.functional.soft_margin_loss(mt.tensor([-200.0]), mt.ones(1)).item()
    200.0
    """
    (x, sign), dtype = together("soft_margin_loss", reduction, input, target)
    return cast(reduced(-logsigmoid(sign * x), reduction), dtype)


def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """For each sample, the mean of `binary_cross_entropy_with_logits` over the last axis.

    >>> nn.functional.multilabel_soft_margin_loss(mt.zeros(2, 2), mt.eye(2), reduction="none").shape
    (2,)
    """
    name = "multilabel_soft_margin_loss"
    x, target, dtype = pair(name, input, target, reduction)
    with reported_as(name):
        losses = binary_cross_entropy_with_logits(x, target, weight, reduction="none")
        return cast(reduced(mt.mean(losses, -1), reduction), dtype)


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """The hinge loss of (N, C) scores: Σ max(0, margin - x[label] + x[other])ᵖ / C.

    Each sample's loss is multiplied by the `weight` of its label.

    >>> nn.functional.multi_margin_loss(mt.tensor([[0.0, 2.0]]), mt.tensor([0])).item()
    1.5
    """
    name = "multi_margin_loss"
    x, labels = _scores(name, input, reduction), as_tensor(name, target)
    if p not in (1, 2):
        raise ValueError(f"{name}: p must be 1 or 2, not {p}")
    labels = labels[0] if x.ndim == 1 and labels.shape == (1,) else labels
    check_labels(name, x, labels, class_axis(name, x, weight))
    labels = apply(CheckLabel(name), labels, x.shape[-1], 0)
    x, dtype = widened(x)
    short = mt.relu(margin - mt.take_along_axis(x, labels[..., None]) + x)
    others = labels[..., None] != mt.arange(x.shape[-1], device=x.device)
    losses = mt.mean(mt.where(others, short if p == 1 else mt.square(short), 0), -1)
    if weight is not None:
        losses = losses * mt.take(as_tensor(name, weight).to(x.device, x.dtype), labels)
    return cast(reduced(losses, reduction), dtype)


def multilabel_margin_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean"
) -> Tensor:
    """Σ max(0, 1 - x[label] + x[other]) / C, over a sample's labels and its other classes.

    The target has the shape of the (N, C) scores. Each row lists its labels, up to the first -1.

    >>> x = mt.tensor([0.5, 0.0, 0.0, 1.0])
    >>> nn.functional.multilabel_margin_loss(x, mt.tensor([3, 0, -1, 1])).item()
    0.25
    """
    name = "multilabel_margin_loss"
    (x, dtype), labels = widened(_scores(name, input, reduction)), as_tensor(name, target)
    labels = labels if labels.ndim else labels[None]
    if labels.shape != x.shape:
        raise ShapeError(f"{name}: the input is {x.shape} but the target {labels.shape}")
    classes = x.shape[-1]
    if labels.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: labels must be integers, not {labels.dtype}")
    listed = mt.cumulative_sum(labels == -1, axis=-1) == 0
    labels = apply(CheckLabel(name), labels, classes, -1)
    zeros = mt.zeros_like(labels)
    others = mt.scatter_add(zeros, -1, labels, cast(listed, dtypes.int64)) == 0
    # The scores that exceed a label's bar are the first few in descending order. So running sums
    # take the place of a matrix of all the pairs.
    bars, scores = mt.take_along_axis(x, labels) - 1, mt.sort(mt.where(others, x, -math.inf))
    above = classes - apply(Searchsorted("right"), scores.detach(), bars.detach())
    sums = mt.cumulative_sum(scores.flip(-1), axis=-1, include_initial=True)
    excess = mt.take_along_axis(sums, above) - weigh(cast(above, x.dtype), bars)
    losses = mt.sum(mt.where(listed, excess, 0), -1) / classes
    return cast(reduced(losses, reduction), dtype)


def _scores(name: str, input: Tensor, reduction: Reduction) -> Tensor:
    check_reduction(name, reduction)
    x = as_tensor(name, input)
    x = x if x.ndim else x[None]
    if x.ndim > 2 or not x.shape[-1]:
        raise ShapeError(f"{name}: expected scores of shape (N, C) or (C,), got {x.shape}")
    class_axis(name, x, None)
    return x


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """max(0, margin + d(anchor, positive) - d(anchor, negative)), by `pairwise_distance`.

    With `swap`, the negative is measured from the positive if that is nearer.

    >>> a, b, c = mt.tensor([[0.0], [3.0], [1.0]])
    >>> nn.functional.triplet_margin_loss(a, b, c, eps=0).item()
    3.0
    """
    name = "triplet_margin_loss"
    triplet, dtype = together(name, reduction, anchor, positive, negative)
    losses = _triplets(name, triplet, lambda a, b: pairwise_distance(a, b, p, eps), margin, swap)
    return cast(reduced(losses, reduction), dtype)


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: Reduction = "mean",
) -> Tensor:
    """`triplet_margin_loss` with a distance of your own.

    >>> a, b, c = mt.tensor([0.0, 3.0, 1.0])
    >>> loss = nn.functional.triplet_margin_with_distance_loss
    >>> loss(a, b, c, distance_function=lambda x, y: (x - y) ** 2).item()
    9.0
    """
    name = "triplet_margin_with_distance_loss"
    if distance_function is None:
        with reported_as(name):
            return triplet_margin_loss(
                anchor, positive, negative, margin, swap=swap, reduction=reduction
            )
    check_reduction(name, reduction)
    triplet = [as_tensor(name, x) for x in (anchor, positive, negative)]
    return reduced(_triplets(name, triplet, distance_function, margin, swap), reduction)


def _triplets(
    name: str,
    triplet: list[Tensor],
    distance: Callable[[Tensor, Tensor], Tensor],
    margin: float,
    swap: bool,
) -> Tensor:
    anchor, positive, negative = triplet
    if not margin > 0:
        raise ValueError(f"{name}: margin must be positive, got {margin}")
    if not anchor.ndim == positive.ndim == negative.ndim:
        shapes = [x.shape for x in triplet]
        raise ShapeError(f"{name}: the shapes {shapes} must have the same number of axes")
    far = distance(anchor, negative)
    far = mt.minimum(far, distance(positive, negative)) if swap else far
    return mt.clip(margin + distance(anchor, positive) - far, 0)
