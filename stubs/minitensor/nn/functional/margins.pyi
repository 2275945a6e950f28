# Made from the source by tools/make_stubs.py.
"""Losses that ask for a margin between scores, or between distances."""

from collections.abc import Callable
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import Reduction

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

def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, *, reduction: Reduction = "mean"
) -> Tensor:
    """For distances: the input where the target is 1, and max(0, margin - input) where it is -1.

    >>> nn.functional.hinge_embedding_loss(mt.tensor([0.5, 0.25]), mt.tensor([1, -1])).item()
    0.625
    """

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

def _is_alike(name: str, sign: Tensor) -> Tensor: ...
def soft_margin_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """log(1 + exp(-target * input)), for targets of 1 and -1.

    >>> nn.functional.soft_margin_loss(mt.tensor([-200.0]), mt.ones(1)).item()
    200.0
    """

def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """For each sample, the mean of `binary_cross_entropy_with_logits` over the last axis.

    >>> nn.functional.multilabel_soft_margin_loss(mt.zeros(2, 2), mt.eye(2), reduction="none").shape
    (2,)
    """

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

def multilabel_margin_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean"
) -> Tensor:
    """Σ max(0, 1 - x[label] + x[other]) / C, over a sample's labels and its other classes.

    The target has the shape of the (N, C) scores. Each row lists its labels, up to the first -1.

    >>> x = mt.tensor([0.5, 0.0, 0.0, 1.0])
    >>> nn.functional.multilabel_margin_loss(x, mt.tensor([3, 0, -1, 1])).item()
    0.25
    """

def _scores(name: str, input: Tensor, reduction: Reduction) -> Tensor: ...
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-06,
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

def _triplets(
    name: str,
    triplet: list[Tensor],
    distance: Callable[[Tensor, Tensor], Tensor],
    margin: float,
    swap: bool,
) -> Tensor: ...
