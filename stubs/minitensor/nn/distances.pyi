# Made from the source by tools/make_stubs.py.
"""Layers that compare two vectors."""

from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer

class CosineSimilarity(Layer):
    """The cosine of the angle between vectors along an axis.

    >>> nn.CosineSimilarity()(mt.eye(2), mt.tensor([[0.0, -3.0]])).tolist()
    [0.0, -1.0]
    """

    axis: int
    eps: float

    def __init__(self, axis: int = 1, eps: float = 1e-08) -> None: ...
    def forward(self, x1: Tensor, x2: Tensor) -> Tensor: ...

class PairwiseDistance(Layer):
    """‖x1 - x2 + eps‖ₚ along the last axis.

    >>> nn.PairwiseDistance(p=1, eps=0)(mt.eye(2), mt.ones(2)).tolist()
    [1.0, 1.0]
    """

    p: float
    eps: float
    keepdims: bool

    def __init__(self, p: float = 2.0, eps: float = 1e-06, keepdims: bool = False) -> None: ...
    def forward(self, x1: Tensor, x2: Tensor) -> Tensor: ...
