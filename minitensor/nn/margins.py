"""The margin losses as modules. Each is described with its function in `nn.functional`."""

from __future__ import annotations

from collections.abc import Callable

from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional.losses import Reduction
from minitensor.nn.losses import Loss, WeightedLoss


class _Margin(Loss):
    margin: float

    def __init__(self, margin: float = 0.0, *, reduction: Reduction = "mean") -> None:
        super().__init__(reduction=reduction)
        self.margin = margin


class MarginRankingLoss(_Margin):
    """Asks input1 to lead input2 by the margin where the target is 1, and to trail it at -1.

    >>> nn.MarginRankingLoss(1.0)(mt.ones(1), mt.ones(1), mt.ones(1)).item()
    1.0
    """

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return functional.margin_ranking_loss(
            input1, input2, target, self.margin, reduction=self.reduction
        )


class CosineEmbeddingLoss(_Margin):
    """Asks two vectors to agree where the target is 1, and at -1 for a cosine below the margin.

    >>> nn.CosineEmbeddingLoss()(mt.eye(2), mt.eye(2), mt.tensor([1, -1])).item()
    0.5
    """

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return functional.cosine_embedding_loss(
            input1, input2, target, self.margin, reduction=self.reduction
        )


class HingeEmbeddingLoss(_Margin):
    """Asks a distance to be small where the target is 1, and at least the margin where it is -1.

    >>> nn.HingeEmbeddingLoss()(mt.tensor([0.25]), mt.tensor([-1])).item()
    0.75
    """

    def __init__(self, margin: float = 1.0, *, reduction: Reduction = "mean") -> None:
        super().__init__(margin, reduction=reduction)

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.hinge_embedding_loss(input, target, self.margin, reduction=self.reduction)


class SoftMarginLoss(Loss):
    """The logistic loss, for targets of 1 and -1.

    >>> nn.SoftMarginLoss()(mt.tensor([100.0]), mt.tensor([-1])).item()
    100.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.soft_margin_loss(input, target, reduction=self.reduction)


class MultiLabelSoftMarginLoss(WeightedLoss):
    """The cross-entropy of logits against yes-or-no targets, as a mean over each sample's classes.

    >>> nn.MultiLabelSoftMarginLoss()(mt.tensor([[-100.0, -100.0]]), mt.tensor([[1, 0]])).item()
    50.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.multilabel_soft_margin_loss(
            input, target, self.weight, reduction=self.reduction
        )


class MultiLabelMarginLoss(Loss):
    """Asks the score of each of a sample's labels to lead those of its other classes by 1.

    >>> nn.MultiLabelMarginLoss()(mt.zeros(1, 4), mt.tensor([[3, 0, -1, -1]])).item()
    1.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.multilabel_margin_loss(input, target, reduction=self.reduction)


class MultiMarginLoss(WeightedLoss):
    """Asks the score of a sample's label to lead each of the others by the margin.

    >>> nn.MultiMarginLoss()(mt.zeros(1, 4), mt.tensor([2])).item()
    0.75
    """

    p: int
    margin: float

    def __init__(
        self,
        p: int = 1,
        margin: float = 1.0,
        weight: Tensor | None = None,
        *,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(weight, reduction=reduction)
        self.p, self.margin = p, margin

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.multi_margin_loss(
            input, target, self.p, self.margin, self.weight, reduction=self.reduction
        )


class TripletMarginLoss(_Margin):
    """Asks the anchor to be nearer to the positive than to the negative, by the margin.

    >>> nn.TripletMarginLoss()(mt.zeros(2, 3), mt.ones(2, 3), mt.ones(2, 3)).round().item()
    1.0
    """

    p: float
    eps: float
    swap: bool

    def __init__(
        self,
        margin: float = 1.0,
        p: float = 2.0,
        eps: float = 1e-6,
        swap: bool = False,
        *,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(margin, reduction=reduction)
        self.p, self.eps, self.swap = p, eps, swap

    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        options = self.margin, self.p, self.eps, self.swap
        return functional.triplet_margin_loss(
            anchor, positive, negative, *options, reduction=self.reduction
        )


class TripletMarginWithDistanceLoss(_Margin):
    """A TripletMarginLoss with a distance of your own, which may be a module that learns.

    >>> loss = nn.TripletMarginWithDistanceLoss(distance_function=lambda x, y: abs(x - y))
    >>> loss(mt.zeros(1), mt.full((1,), 3.0), mt.ones(1)).item()
    3.0
    """

    distance_function: Callable[[Tensor, Tensor], Tensor] | None
    swap: bool

    def __init__(
        self,
        *,
        distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(margin, reduction=reduction)
        self.distance_function, self.swap = distance_function, swap

    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return functional.triplet_margin_with_distance_loss(
            anchor,
            positive,
            negative,
            distance_function=self.distance_function,
            margin=self.margin,
            swap=self.swap,
            reduction=self.reduction,
        )
