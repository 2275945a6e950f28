"""Layers that compare two vectors."""

from __future__ import annotations

from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.layer import Layer


class CosineSimilarity(Layer):
    """The cosine of the angle between vectors along an axis.

    >>> nn.CosineSimilarity()(mt.eye(2), mt.tensor([[0.0, -3.0]])).tolist()
    [0.0, -1.0]
    """

    axis: int
    eps: float

    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None:
        self.axis, self.eps = axis, eps

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return functional.cosine_similarity(x1, x2, self.axis, self.eps)


class PairwiseDistance(Layer):
    """‖x1 - x2 + eps‖ₚ along the last axis.

    >>> nn.PairwiseDistance(p=1, eps=0)(mt.eye(2), mt.ones(2)).tolist()
    [1.0, 1.0]
    """

    p: float
    eps: float
    keepdims: bool

    def __init__(self, p: float = 2.0, eps: float = 1e-6, keepdims: bool = False) -> None:
        self.p, self.eps, self.keepdims = p, eps, keepdims

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return functional.pairwise_distance(x1, x2, self.p, self.eps, self.keepdims)
