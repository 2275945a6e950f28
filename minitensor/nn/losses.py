"""Losses as modules. Each is described with its function in `nn.functional`."""

from __future__ import annotations

from collections.abc import Sequence

from minitensor.core.dispatch import as_tensor
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional.losses import DivergenceReduction, Reduction, check_reduction
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter


class Loss(Module):
    reduction: Reduction

    def __init__(self, *, reduction: Reduction = "mean") -> None:
        check_reduction(type(self).__name__, reduction)
        self.reduction = reduction


class WeightedLoss(Loss):
    weight: Tensor | None

    def __init__(self, weight: Tensor | None = None, *, reduction: Reduction = "mean") -> None:
        super().__init__(reduction=reduction)
        self._keep("weight", weight)

    def _keep(self, name: str, weight: Tensor | None) -> None:
        """Keep weights as a buffer, unless they are to be learnt."""
        if isinstance(weight, Parameter):
            self.register_parameter(name, weight)
        else:
            caller = type(self).__name__
            self.register_buffer(name, None if weight is None else as_tensor(caller, weight))


class MSELoss(Loss):
    """The squared differences between an input and a target of the same shape.

    >>> nn.MSELoss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    4.625
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.mse_loss(input, target, reduction=self.reduction)


class L1Loss(Loss):
    """The absolute differences between an input and a target of the same shape.

    >>> nn.L1Loss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.75
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.l1_loss(input, target, reduction=self.reduction)


class SmoothL1Loss(Loss):
    """The absolute differences, rounded off to a parabola within ±beta.

    >>> nn.SmoothL1Loss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

    beta: float

    def __init__(self, *, reduction: Reduction = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.beta = beta

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.smooth_l1_loss(input, target, reduction=self.reduction, beta=self.beta)


class HuberLoss(Loss):
    """Half the squared differences, continued as straight lines beyond ±delta.

    >>> nn.HuberLoss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

    delta: float

    def __init__(self, reduction: Reduction = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.delta = delta

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.huber_loss(input, target, self.reduction, self.delta)


class KLDivLoss(Module):
    """The Kullback-Leibler divergence of log-probabilities from a target distribution.

    >>> nn.KLDivLoss(reduction="batchmean")(mt.tensor([[-0.5, -1.0]]), mt.eye(1, 2)).item()
    0.5
    """

    reduction: DivergenceReduction
    log_target: bool

    def __init__(
        self, *, reduction: DivergenceReduction = "mean", log_target: bool = False
    ) -> None:
        check_reduction("KLDivLoss", reduction, "batchmean")
        self.reduction, self.log_target = reduction, log_target

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.kl_div(
            input, target, reduction=self.reduction, log_target=self.log_target
        )


class BCELoss(WeightedLoss):
    """The cross-entropy of probabilities against yes-or-no targets of the same shape.

    >>> nn.BCELoss()(mt.zeros(1), mt.ones(1)).item()
    100.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy(input, target, self.weight, reduction=self.reduction)


class BCEWithLogitsLoss(WeightedLoss):
    """The cross-entropy of logits against yes-or-no targets of the same shape.

    >>> nn.BCEWithLogitsLoss()(mt.tensor([-200.0]), mt.ones(1)).item()
    200.0
    """

    pos_weight: Tensor | None

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        reduction: Reduction = "mean",
        pos_weight: Tensor | None = None,
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self._keep("pos_weight", pos_weight)

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            input, target, self.weight, reduction=self.reduction, pos_weight=self.pos_weight
        )


class NLLLoss(WeightedLoss):
    """Minus the log-probability that the input gives to each class label.

    >>> nn.NLLLoss()(mt.tensor([[-0.5, -1.0]]), mt.tensor([1])).item()
    1.0
    """

    ignore_index: int

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        ignore_index: int = -100,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index = ignore_index

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.nll_loss(
            input, target, self.weight, ignore_index=self.ignore_index, reduction=self.reduction
        )


class CrossEntropyLoss(WeightedLoss):
    """The cross-entropy of logits against class labels; see `functional.cross_entropy`.

    >>> nn.CrossEntropyLoss()(mt.tensor([[200.0, 0.0]]), mt.tensor([1])).item()
    200.0
    """

    ignore_index: int
    label_smoothing: float

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        ignore_index: int = -100,
        reduction: Reduction = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.ignore_index, self.label_smoothing = ignore_index, label_smoothing

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.cross_entropy(
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
        )


class PoissonNLLLoss(Loss):
    """Minus the log-likelihood of counts, given the log of their rate or else the rate.

    >>> nn.PoissonNLLLoss()(mt.zeros(2), mt.tensor([0, 3])).item()
    1.0
    """

    log_input: bool
    full: bool
    eps: float

    def __init__(
        self,
        log_input: bool = True,
        full: bool = False,
        *,
        eps: float = 1e-8,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(reduction=reduction)
        self.log_input, self.full, self.eps = log_input, full, eps

    def forward(self, log_input: Tensor, target: Tensor) -> Tensor:
        return functional.poisson_nll_loss(
            log_input, target, self.log_input, self.full, eps=self.eps, reduction=self.reduction
        )


class GaussianNLLLoss(Loss):
    """Minus the log-likelihood of a target, given a normal distribution's mean and variance.

    >>> nn.GaussianNLLLoss()(mt.zeros(2), mt.full((2,), 2.0), mt.ones(2)).item()
    2.0
    """

    full: bool
    eps: float

    def __init__(
        self, *, full: bool = False, eps: float = 1e-6, reduction: Reduction = "mean"
    ) -> None:
        super().__init__(reduction=reduction)
        self.full, self.eps = full, eps

    def forward(self, input: Tensor, target: Tensor, var: Tensor | float) -> Tensor:
        return functional.gaussian_nll_loss(input, target, var, self.full, self.eps, self.reduction)


class CTCLoss(Loss):
    """The loss of labels that are not aligned with the frames; see `functional.ctc_loss`.

    >>> log_probs = mt.log_softmax(mt.randn(20, 2, 5))
    >>> nn.CTCLoss(reduction="none")(log_probs, mt.tensor([1, 2, 2, 4]), [20, 15], [3, 1]).shape
    (2,)
    """

    blank: int
    zero_infinity: bool

    def __init__(
        self, blank: int = 0, reduction: Reduction = "mean", zero_infinity: bool = False
    ) -> None:
        super().__init__(reduction=reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def forward(
        self,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Tensor | Sequence[int] | int,
        target_lengths: Tensor | Sequence[int] | int,
    ) -> Tensor:
        options = self.blank, self.reduction, self.zero_infinity
        return functional.ctc_loss(log_probs, targets, input_lengths, target_lengths, *options)
