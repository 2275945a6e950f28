"""Losses and encodings of class labels."""

from __future__ import annotations

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.plan import planned
from minitensor.core.shapes import as_int
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import Reduction, check_reduction, reduced
from minitensor.ops.families import cast, widened
from minitensor.ops.losses import CheckLabel, Nll, OneHot, weigh
from minitensor.ops.softmax import CrossEntropy, HalfCrossEntropy, log_softmax


class _TargetError(ShapeError, DTypeError):
    """A target has neither the shape of probabilities nor the dtype of labels."""


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The cross-entropy of logits, of shape (C,) or (N, C, ...), against class labels.

    The target has the input's shape without the class axis; or it has the input's whole shape, and
    holds probabilities. The mean is over the labels that are not ignored, by their `weight`.

    >>> nn.functional.cross_entropy(mt.zeros(1, 2), mt.tensor([1]))
    tensor(0.6931472, shape=(), dtype=float32)
    """
    check_reduction("cross_entropy", reduction)
    if not 0 <= label_smoothing <= 1:
        raise ValueError(f"cross_entropy: label_smoothing must be in [0, 1], got {label_smoothing}")
    target = as_tensor("cross_entropy", target)
    # Over a large vocabulary, a float32 copy of the logits would be a step's largest tensor.
    stays_narrow = (
        isinstance(input, Tensor)
        and input._spec.dtype in dtypes.HALF
        and input.device is not CPU
        and target.dtype in dtypes.INTEGER
        and not label_smoothing
    )
    x = input if stays_narrow else as_tensor("cross_entropy", input)
    axis = class_axis("cross_entropy", x, weight)
    soft = target._spec.dtype in dtypes.REAL and target._spec.shape == x._spec.shape
    ignore_index = as_int("cross_entropy", ignore_index)
    if soft and ignore_index >= 0:
        raise ValueError(
            f"cross_entropy: ignore_index={ignore_index} is for labels, but the target holds "
            "probabilities; to leave a class out, give it a weight of 0"
        )
    if not soft:
        check_labels("cross_entropy", x, target, axis, ", or give probabilities")
    op: type[CrossEntropy]
    if stays_narrow:
        is_autocast = (modes.casting() or modes.Narrow()).cuda is not None
        op, dtype = HalfCrossEntropy, dtypes.float32 if is_autocast else x.dtype
    else:
        op, (x, dtype) = CrossEntropy, widened(x)
    if weight is not None:
        weight = as_tensor("cross_entropy", weight).to(x.device, dtypes.compute_dtype(x.dtype))
    if x._spec.ndim > 2:
        x, target = mt.moveaxis(x, 1, -1), mt.moveaxis(target, 1, -1) if soft else target
    if soft:
        shares = target * (1 - label_smoothing) + label_smoothing / max(x.shape[-1], 1)
        return cast(reduced(_expected_surprise(x, shares, weight), reduction), dtype)

    rows = x if x._spec.ndim == 2 else x.reshape(target.size, x.shape[-1])
    labels = cast(target if target._spec.ndim == 1 else target.reshape(-1), dtypes.int64)
    if reduction == "mean" and weight is None and not label_smoothing:
        return cast(apply(op(ignore_index, True), rows, labels), dtype)

    losses = apply(op(ignore_index, False), rows, labels)
    total = counts = labels != ignore_index
    if weight is not None:
        total = mt.where(counts, mt.take(weight, mt.where(counts, labels, 0)), 0)
        losses = weigh(total, losses)
    if label_smoothing:
        rows = mt.where(counts[:, None], rows, 0)  # an ignored row may hold anything
        spread = _expected_surprise(rows, mt.tensor(1 / rows.shape[1], dtype=x.dtype), weight)
        losses = weigh(mt.tensor(1 - label_smoothing, dtype=x.dtype), losses)
        losses = losses + label_smoothing * spread
    losses = _over_counted(losses, counts, total, reduction)
    return cast(losses.reshape(target.shape) if reduction == "none" else losses, dtype)


def _expected_surprise(logits: Tensor, shares: Tensor, weight: Tensor | None) -> Tensor:
    shares = shares if weight is None else shares * weight
    return -mt.sum(weigh(shares, log_softmax(logits)), -1)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Tensor:
    """Minus the log-probability of each label. It is `cross_entropy` without the log_softmax.

    >>> nn.functional.nll_loss(mt.tensor([[-0.5, -1.0]]), mt.tensor([1])).item()
    1.0
    """
    check_reduction("nll_loss", reduction)
    x, target = as_tensor("nll_loss", input), as_tensor("nll_loss", target)
    axis, ignore_index = class_axis("nll_loss", x, weight), as_int("nll_loss", ignore_index)
    check_labels("nll_loss", x, target, axis)
    if weight is None and reduction != "none" and _are_plain_rows(x._spec, target._spec):
        # The gradient reads the labels, which are the caller's to change.
        labels = target.clone() if x.requires_grad else target
        return apply(Nll(ignore_index, reduction == "mean"), x, labels)
    labels = apply(CheckLabel("nll_loss"), target, x.shape[axis], ignore_index)
    losses, dtype = widened(-mt.gather(x, axis, labels.unsqueeze(axis)).squeeze(axis))
    total = counts = target != ignore_index
    if weight is not None:
        weight = as_tensor("nll_loss", weight).to(x.device, losses.dtype)
        total = mt.where(counts, mt.take(weight, labels), 0)
        losses = weigh(total, losses)
    return cast(_over_counted(losses, counts, total, reduction), dtype)


@planned
def _are_plain_rows(x: Spec, labels: Spec) -> bool:
    """Whether Nll serves, with no copy and no loop over a vmap's samples."""
    has_types = x.dtype in dtypes.WIDE_REAL and labels.dtype is dtypes.int64
    is_local = x.device is labels.device is CPU and not (x.batch or labels.batch)
    return has_types and is_local and x.ndim == 2 and x.contiguous and x.size > 0


def _over_counted(losses: Tensor, counts: Tensor, weights: Tensor, reduction: Reduction) -> Tensor:
    """Reduce the losses of the labels that count. The mean is by their weights."""
    losses = mt.where(counts, losses, 0)  # the infinite gradient of a mean of nothing stops here
    return mt.sum(losses) / mt.sum(weights) if reduction == "mean" else reduced(losses, reduction)


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """For each label, an int64 vector with a 1 at that place. -1 means up to the largest label.

    >>> nn.functional.one_hot(mt.tensor([2, 0]), 3).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    labels, classes = as_tensor("one_hot", tensor), as_int("one_hot", num_classes)
    if labels.dtype not in dtypes.INTEGER:
        raise DTypeError(
            f"one_hot: labels must be integers, not {labels.dtype}; cast them with astype(mt.int64)"
        )
    if classes == -1 and labels.size:
        classes = max(int(mt.max(labels)), 0) + 1
    if classes < 1:
        raise ValueError(f"one_hot: labels of shape {labels.shape} need a positive num_classes")
    labels = apply(CheckLabel("one_hot"), labels, classes, 0)
    return apply(OneHot(), labels[..., None], mt.arange(classes, device=labels.device))


def class_axis(name: str, x: Tensor, weight: Tensor | None) -> int:
    if x._spec.dtype not in dtypes.REAL or not x._spec.ndim:
        error = DTypeError if x.ndim else ShapeError
        raise error(f"{name}: the input must be float logits with a class axis, not {x._spec}")
    axis = 1 if x._spec.ndim > 1 else 0
    if weight is not None and as_tensor(name, weight).shape != (x.shape[axis],):
        raise ShapeError(f"{name}: weight has shape {weight.shape} for {x.shape[axis]} classes")
    return axis


def _cure(logits: tuple[int, ...], labels: tuple[int, ...]) -> str:
    if labels == logits[:-1]:
        return (
            "; the classes must be on axis 1, so if they are last, pass logits.reshape(-1, "
            f"{logits[-1]}) and labels.reshape(-1)"
        )
    if labels == logits:
        return f"; turn one-hot labels into numbers with argmax({min(len(logits) - 1, 1)})"
    return "; drop the extra axis with squeeze(1)" * (labels == (logits[0], 1, *logits[2:]))


def check_labels(name: str, x: Tensor, target: Tensor, axis: int, other_way: str = "") -> None:
    shape = x._spec.shape
    wanted, classes = shape[:axis] + shape[axis + 1 :], shape[axis]
    if target._spec.dtype is dtypes.int64 and target._spec.shape == wanted:
        return
    wrong_shape = ShapeError if target.dtype in dtypes.INTEGER else _TargetError
    if target.shape != wanted:
        raise wrong_shape(
            f"{name}: logits of shape {x.shape} need labels of {wanted}, not {target.shape}"
            + _cure(x.shape, target.shape)
        )
    if target.dtype in dtypes.REAL and classes == 1:
        raise wrong_shape(
            f"{name}: logits of shape {x.shape} have one class; for yes-or-no targets of shape "
            f"{target.shape}, squeeze the logits and use binary_cross_entropy_with_logits"
        )
    if target.dtype not in dtypes.INTEGER:
        raise DTypeError(
            f"{name}: labels must be integers, not {target.dtype}; cast them with "
            f"astype(mt.int64){other_way}"
        )
    if target.dtype is dtypes.uint64 and target.size and (top := int(mt.max(target))) >= 2**63:
        raise IndexError(f"{name}: label {top} is out of range for {classes} classes")
