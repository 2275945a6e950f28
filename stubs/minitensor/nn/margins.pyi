# Made from the source by tools/make_stubs.py.
"""The margin losses as modules. Each is described with its function in `nn.functional`."""

from collections.abc import Callable
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import Reduction
from minitensor.nn.losses import Loss, WeightedLoss

class _Margin(Loss):
    margin: float

    def __init__(self, margin: float = 0.0, *, reduction: Reduction = "mean") -> None: ...

class MarginRankingLoss(_Margin):
    """Asks input1 to lead input2 by the margin where the target is 1, and to trail it at -1.

    >>> nn.MarginRankingLoss(1.0)(mt.ones(1), mt.ones(1), mt.ones(1)).item()
    1.0
    """

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor: ...

class CosineEmbeddingLoss(_Margin):
    """Asks two vectors to agree where the target is 1, and at -1 for a cosine below the margin.

    >>> nn.CosineEmbeddingLoss()(mt.eye(2), mt.eye(2), mt.tensor([1, -1])).item()
    0.5
    """

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor: ...

class HingeEmbeddingLoss(_Margin):
    """Asks a distance to be small where the target is 1, and at least the margin where it is -1.

    >>> nn.HingeEmbeddingLoss()(mt.tensor([0.25]), mt.tensor([-1])).item()
    0.75
    """

    def __init__(self, margin: float = 1.0, *, reduction: Reduction = "mean") -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class SoftMarginLoss(Loss):
    """The logistic loss, for targets of 1 and -1.

    >>> nn.SoftMarginLoss()(mt.tensor([100.0]), mt.tensor([-1])).item()
    100.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class MultiLabelSoftMarginLoss(WeightedLoss):
    """The cross-entropy of logits against yes-or-no targets, as a mean over each sample's classes.

    >>> nn.MultiLabelSoftMarginLoss()(mt.tensor([[-100.0, -100.0]]), mt.tensor([[1, 0]])).item()
    50.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

class MultiLabelMarginLoss(Loss):
    """Asks the score of each of a sample's labels to lead those of its other classes by 1.

    >>> nn.MultiLabelMarginLoss()(mt.zeros(1, 4), mt.tensor([[3, 0, -1, -1]])).item()
    1.0
    """

    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
    ) -> None: ...
    def forward(self, input: Tensor, target: Tensor) -> Tensor: ...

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
        eps: float = 1e-06,
        swap: bool = False,
        *,
        reduction: Reduction = "mean",
    ) -> None: ...
    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor: ...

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
    ) -> None: ...
    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor: ...
