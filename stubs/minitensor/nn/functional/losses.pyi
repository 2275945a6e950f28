# Made from the source by tools/make_stubs.py.
"""Losses that compare an input with a target, element by element."""

from typing import Literal, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor

Reduction: TypeAlias = Literal["mean", "sum", "none"]
DivergenceReduction: TypeAlias = Literal["mean", "batchmean", "sum", "none"]

def check_reduction(name: str, reduction: str, *others: str) -> None: ...
def reduced(losses: Tensor, reduction: Reduction) -> Tensor: ...
def together(name: str, reduction: Reduction, *tensors: Tensor) -> tuple[list[Tensor], DType]:
    """Operands that broadcast, in one float dtype of at least 32 bits; and the loss's dtype."""

def pair(
    name: str, input: Tensor, target: Tensor, reduction: Reduction
) -> tuple[Tensor, Tensor, DType]:
    """`together`, for an input and a target that must have one shape."""

def _weighted(name: str, losses: Tensor, weight: Tensor | None) -> Tensor: ...
def mse_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The squared differences. The shapes must be equal, since broadcasting here is a mistake.

    >>> nn.functional.mse_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    4.625
    """

def l1_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The absolute differences.

    >>> nn.functional.l1_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.75
    """

def huber_loss(
    input: Tensor, target: Tensor, reduction: Reduction = "mean", delta: float = 1.0
) -> Tensor:
    """d² / 2 for a difference d within ±delta, and delta * (|d| - delta / 2) beyond.

    >>> nn.functional.huber_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", beta: float = 1.0
) -> Tensor:
    """d² / (2 beta) for a difference d within ±beta, and |d| - beta / 2 beyond.

    >>> nn.functional.smooth_l1_loss(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """-y log(p) - (1 - y) log(1 - p), for probabilities p. Each log is held above -100.

    An input or a target outside [0, 1] is a ValueError.

    >>> nn.functional.binary_cross_entropy(mt.tensor([0.0, 1.0]), mt.ones(2)).item()
    50.0
    """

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

def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-08,
    reduction: Reduction = "mean",
) -> Tensor:
    """rate - target * log(rate), for counts. The input is the rate's log, or else the rate.

    `full` adds Stirling's approximation of log(target!) where the target is above 1.

    >>> nn.functional.poisson_nll_loss(mt.zeros(1), mt.tensor([3])).item()
    1.0
    """

def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-06,
    reduction: Reduction = "mean",
) -> Tensor:
    """(log(var) + (input - target)² / var) / 2; `full` adds the constant, log(2π) / 2.

    `var` may be one number, or lack the input's last axis. It counts as at least `eps`, and keeps
    its gradient below that, so that it can come back.

    >>> nn.functional.gaussian_nll_loss(mt.zeros(2), mt.full((2,), 3.0), 1.0).item()
    4.5
    """
