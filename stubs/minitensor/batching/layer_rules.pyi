# Made from the source by tools/make_stubs.py.
"""How the primitives of `nn` run on a whole batch.

With shared weights, the samples join the op's own batch. Where each sample has its own weights, or
needs its own gradient of them, the samples become groups of channels.
"""

from minitensor.batching.rules import Job, Operand, Results, batches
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
from minitensor.ops.sequences import Sweeping
from minitensor.ops.softmax import CrossEntropy, CrossEntropyGrad

def _as_channels(x: Operand) -> Tensor:
    """Samples of (batch, channels, ...) as (batch, samples * channels, ...)."""

def _from_channels(x: Tensor, size: int) -> Tensor: ...
def _grouped(op: Windowed, size: int) -> Windowed: ...
@batches(Convolution, TransposedConvolution)
def _convolution(job: Job, op: Windowed, x: Operand, *weights: Operand) -> Results: ...
@batches(ConvolutionWeightGrad)
def _convolution_weight_grad(job: Job, op: Windowed, x: Operand, y: Operand) -> Results: ...
@batches(ChannelNorm)
def _channel_norm(job: Job, op: ChannelNorm, x: Operand, *rest: Operand) -> Results: ...
@batches(ChannelNormGrad)
def _channel_norm_grad(
    job: Job, op: ChannelNormGrad, grad: Operand, x: Operand, weight: Operand, *sets: Operand
) -> Results: ...
def _ones(like: Operand) -> Tensor: ...
@batches(LayerNorm)
def _layer_norm(job: Job, op: LayerNorm, x: Operand, weight: Operand, bias: Operand) -> Results: ...
@batches(LayerNormGrad)
def _layer_norm_grad(
    job: Job,
    op: LayerNormGrad,
    grad: Operand,
    x: Operand,
    weight: Operand,
    mean: Operand,
    scale: Operand,
) -> Results: ...
@batches(Attending)
def _attention(job: Job, op: Attending, query: Operand, *rest: Operand) -> Results: ...
@batches(Sweeping)
def _recurrence(job: Job, op: Sweeping, *operands: Operand) -> Results:
    """The samples' sequences make one batch, unless they are packed or their weights differ."""

@batches(Blend, Spread)
def _blend(job: Job, op: Blend | Spread, *operands: Operand) -> Results: ...
@batches(CrossEntropy)
def _cross_entropy(job: Job, op: CrossEntropy, logits: Operand, labels: Operand) -> Results: ...
@batches(CrossEntropyGrad)
def _cross_entropy_grad(
    job: Job, op: CrossEntropyGrad, logits: Operand, labels: Operand, grad: Operand
) -> Results: ...
@batches(Embedding)
def _embedding(job: Job, op: Embedding, table: Operand, ids: Operand) -> Results: ...
@batches(EmbeddingGrad)
def _embedding_grad(job: Job, op: EmbeddingGrad, grad: Operand, ids: Operand) -> Results:
    """Each sample has rows of its own, in one tall table. The lookup has checked the ids."""
