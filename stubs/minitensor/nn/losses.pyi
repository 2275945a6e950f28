# Made from the source by tools/make_stubs.py.
"""Losses as modules. Each is described with its function in `nn.functional`."""

from collections.abc import Sequence
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import DivergenceReduction, Reduction
from minitensor.nn.module import Module

class Loss(Module):
    reduction: Reduction

    def __init__(self, *, reduction: Reduction = "mean") -> None: ...

class WeightedLoss(Loss):
    weight: Tensor | None

    def __init__(self, weight: Tensor | None = None, *, reduction: Reduction = "mean") -> None: ...
    def _keep(self, name: str, weight: Tensor | None) -> None:
        """Keep weights as a buffer, unless they are to be learnt."""

class MSELoss(Loss):
    """The squared differences between an input and a target of the same shape.

    >>> nn.MSELoss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    4.625
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class L1Loss(Loss):
    """The absolute differences between an input and a target of the same shape.

    >>> nn.L1Loss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.75
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class SmoothL1Loss(Loss):
    """The absolute differences, rounded off to a parabola within ±beta.

    >>> nn.SmoothL1Loss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

    beta: float

    def __init__(self, *, reduction: Reduction = "mean", beta: float = 1.0) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class HuberLoss(Loss):
    """Half the squared differences, continued as straight lines beyond ±delta.

    >>> nn.HuberLoss()(mt.tensor([0.5, 3.0]), mt.zeros(2)).item()
    1.3125
    """

    delta: float

    def __init__(self, reduction: Reduction = "mean", delta: float = 1.0) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class KLDivLoss(Module):
    """The Kullback-Leibler divergence of log-probabilities from a target distribution.

    >>> nn.KLDivLoss(reduction="batchmean")(mt.tensor([[-0.5, -1.0]]), mt.eye(1, 2)).item()
    0.5
    """

    reduction: DivergenceReduction
    log_target: bool

    def __init__(
        self, *, reduction: DivergenceReduction = "mean", log_target: bool = False
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class BCELoss(WeightedLoss):
    """The cross-entropy of probabilities against yes-or-no targets of the same shape.

    >>> nn.BCELoss()(mt.zeros(1), mt.ones(1)).item()
    100.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
        eps: float = 1e-08,
        reduction: Reduction = "mean",
    ) -> None: ...
    def forward(self, log_input: Tensor, target: Tensor) -> Tensor: ...

class GaussianNLLLoss(Loss):
    """Minus the log-likelihood of a target, given a normal distribution's mean and variance.

    >>> nn.GaussianNLLLoss()(mt.zeros(2), mt.full((2,), 2.0), mt.ones(2)).item()
    2.0
    """

    full: bool
    eps: float

    def __init__(
        self, *, full: bool = False, eps: float = 1e-06, reduction: Reduction = "mean"
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor, var: Tensor | float) -> Tensor: ...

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
    ) -> None: ...
    def forward(
        self,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Tensor | Sequence[int] | int,
        target_lengths: Tensor | Sequence[int] | int,
    ) -> Tensor: ...
