"""How the primitives of `nn` run on a whole batch.

With shared weights, the samples join the op's own batch. Where each sample has its own weights, or
needs its own gradient of them, the samples become groups of channels.
"""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.batching.rules import Job, Operand, Results, batches, changed, on_last_axes
from minitensor.core.dispatch import apply, apply_many
from minitensor.core.tensor import Tensor
from minitensor.ops.attention import Attending
from minitensor.ops.blending import Blend, Spread
from minitensor.ops.convolution import (
    Convolution,
    ConvolutionWeightGrad,
    TransposedConvolution,
    Windowed,
)
from minitensor.ops.embedding import Embedding, EmbeddingGrad
from minitensor.ops.normalization import ChannelNorm, ChannelNormGrad, LayerNorm, LayerNormGrad
from minitensor.ops.pooling import Pool
from minitensor.ops.sequences import RecurrenceGrad, Sweeping
from minitensor.ops.softmax import CrossEntropy, CrossEntropyGrad, RowWise

batches(RowWise, Pool)(on_last_axes)


def _as_channels(x: Operand) -> Tensor:
    """Samples of (batch, channels, ...) as (batch, samples * channels, ...)."""
    return x.stacked().transpose(0, 1).flatten(1, 2)


def _from_channels(x: Tensor, size: int) -> Tensor:
    return x.reshape(x.shape[0], size, x.shape[1] // size, *x.shape[2:]).transpose(0, 1)


def _grouped(op: Windowed, size: int) -> Windowed:
    return changed(op, geometry=op.geometry._replace(groups=op.geometry.groups * size))


@batches(Convolution, TransposedConvolution)
def _convolution(job: Job, op: Windowed, x: Operand, *weights: Operand) -> Results:
    if not any(w.varies for w in weights):
        return apply_many(op, x.merged(), *[w.value for w in weights])
    (out,) = apply_many(_grouped(op, job.size), _as_channels(x), *[w.merged() for w in weights])
    return [_from_channels(out, job.size)]


@batches(ConvolutionWeightGrad)
def _convolution_weight_grad(job: Job, op: Windowed, x: Operand, y: Operand) -> Results:
    return apply_many(_grouped(op, job.size), _as_channels(x), _as_channels(y))


@batches(ChannelNorm)
def _channel_norm(job: Job, op: ChannelNorm, x: Operand, *rest: Operand) -> Results:
    wider = changed(op, groups=op.groups * job.size)
    out, *sets = apply_many(wider, _as_channels(x), *[y.merged() for y in rest])
    if op.groups:
        sets = [_from_channels(y.reshape(x.shape[0], wider.groups), job.size) for y in sets]
    return [_from_channels(out, job.size), *sets]


@batches(ChannelNormGrad)
def _channel_norm_grad(
    job: Job, op: ChannelNormGrad, grad: Operand, x: Operand, weight: Operand, *sets: Operand
) -> Results:
    rows, each = (x.shape[0], op.groups) if op.groups else (1, x.shape[1])
    joined = [y.stacked().reshape(job.size, rows, each).transpose(0, 1).flatten() for y in sets]
    wider = changed(op, groups=op.groups * job.size)
    of_x, *rest = apply_many(wider, _as_channels(grad), _as_channels(x), weight.merged(), *joined)
    return [_from_channels(of_x, job.size), *rest]


def _ones(like: Operand) -> Tensor:
    return mt.ones(like.shape, dtype=like.value.dtype, device=like.value.device)


@batches(LayerNorm)
def _layer_norm(job: Job, op: LayerNorm, x: Operand, weight: Operand, bias: Operand) -> Results:
    if not (weight.varies or bias.varies):
        return apply_many(op, x.value, weight.value, bias.value)
    ones, ndim = _ones(weight), len(x.shape)
    out, *sets = apply_many(op, x.stacked(), ones, mt.zeros_like(ones))
    return [out * weight.aligned(ndim) + bias.aligned(ndim), *sets]


@batches(LayerNormGrad)
def _layer_norm_grad(
    job: Job,
    op: LayerNormGrad,
    grad: Operand,
    x: Operand,
    weight: Operand,
    mean: Operand,
    scale: Operand,
) -> Results:
    grads, factor = grad.stacked(), weight.value
    if weight.varies:
        grads, factor = grads * weight.aligned(len(x.shape)), _ones(weight)
    of_x = apply_many(op, grads, x.stacked(), factor, mean.merged(), scale.merged())[0]
    # The kernel has summed the other two gradients over all the samples.
    shape = job.size, mean.shape[0], math.prod(weight.shape)
    rows = grad.stacked().reshape(shape)
    standard = (x.stacked().reshape(shape) - mean.value[..., None]) * scale.value[..., None]
    return [of_x, mt.sum(rows * standard, 1), mt.sum(rows, 1)]


@batches(Attending)
def _attention(job: Job, op: Attending, query: Operand, *rest: Operand) -> Results:
    broadcast, rest = rest[: 2 + op.masked], rest[2 + op.masked :]
    ndim = max(len(x.shape) for x in (query, *broadcast))
    operands = [query.aligned(ndim, whole=True), *[x.aligned(ndim) for x in broadcast]]
    if op.dropout:
        if not rest[0].varies:  # every sample must drop the same weights
            return None
        operands, rest = [*operands, rest[0].value[0]], rest[1:]
    return apply_many(op, *operands, *[x.stacked() for x in rest])


@batches(Sweeping)
def _recurrence(job: Job, op: Sweeping, *operands: Operand) -> Results:
    """The samples' sequences make one batch, unless they are packed or their weights differ."""
    n = 0 if op.batch_first else 1  # the axis of the sequences, where there are steps too
    axes = {0: 1, 1: 1} | dict.fromkeys(range(3, len(operands), 4), n)
    if operands[2].value.size or any(x.varies for i, x in enumerate(operands) if i not in axes):
        return None
    given = [
        mt.moveaxis(x.stacked(), 0, axes[i]).flatten(axes[i], axes[i] + 1) if i in axes else x.value
        for i, x in enumerate(operands)
    ]
    places = (1, 1, n + 1, n + 1, n + 1) if type(op) is RecurrenceGrad else (n, 1, 1, n + 1, n + 1)
    return [
        mt.moveaxis(x.reshape(*own.shape[:axis], job.size, *own.shape[axis:]), axis, 0)
        for x, own, axis in zip(apply_many(op, *given), job.call.results, places, strict=True)
    ]


@batches(Blend, Spread)
def _blend(job: Job, op: Blend | Spread, *operands: Operand) -> Results:
    return apply_many(op, *[x.merged() for x in operands])


@batches(CrossEntropy)
def _cross_entropy(job: Job, op: CrossEntropy, logits: Operand, labels: Operand) -> Results:
    losses = apply(changed(op, mean=False), logits.merged(), labels.merged())
    if not op.mean:
        return [losses]
    totals = mt.sum(losses.reshape(job.size, *labels.shape), 1)
    return [totals / mt.sum(labels.value != op.ignore_index, -1)]


@batches(CrossEntropyGrad)
def _cross_entropy_grad(
    job: Job, op: CrossEntropyGrad, logits: Operand, labels: Operand, grad: Operand
) -> Results:
    shares = grad.stacked()
    if op.mean:
        counts = mt.maximum(mt.sum(labels.value != op.ignore_index, -1), 1)
        shares = (shares.to(counts.device) / counts)[:, None].broadcast_to(
            (job.size, *labels.shape)
        )
    return apply_many(changed(op, mean=False), logits.merged(), labels.merged(), shares.flatten())


@batches(Embedding)
def _embedding(job: Job, op: Embedding, table: Operand, ids: Operand) -> Results:
    if not table.varies:
        return apply_many(op, table.value, ids.value)
    if ids.varies:
        return None
    rows = apply(op, _as_channels(table), ids.value)
    return [mt.moveaxis(rows.reshape(*ids.shape, job.size, table.shape[1]), -2, 0)]


@batches(EmbeddingGrad)
def _embedding_grad(job: Job, op: EmbeddingGrad, grad: Operand, ids: Operand) -> Results:
    """Each sample has rows of its own, in one tall table. The lookup has checked the ids."""
    rows, grads = ids.aligned(len(ids.shape)), grad.stacked()
    if op.frozen >= 0:
        grads = mt.where((rows == op.frozen)[..., None].to(grads.device), 0, grads)
    starts = mt.arange(job.size, device=rows.device) * op.rows
    rows = rows + starts.reshape(job.size, *[1] * len(ids.shape))
    return apply_many(changed(op, rows=op.rows * job.size, frozen=-1), grads, rows)
