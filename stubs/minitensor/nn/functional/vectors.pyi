# Made from the source by tools/make_stubs.py.
"""The directions of vectors, and the angles and distances between them."""

from minitensor.core.shapes import Axes
from minitensor.core.tensor import Tensor

def normalize(input: Tensor, p: float = 2.0, axis: Axes = 1, eps: float = 1e-12) -> Tensor:
    """input / max(‖input‖ₚ, eps), with the norm taken along an axis.

    >>> nn.functional.normalize(mt.tensor([[1.0, 3.0]]), p=1).tolist()
    [[0.25, 0.75]]
    """

def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-08) -> Tensor:
    """The cosine of the angle between vectors along an axis. A norm counts as at least `eps`.

    >>> nn.functional.cosine_similarity(mt.tensor([[2.0, 0.0]]), mt.eye(2)).tolist()
    [1.0, 0.0]
    """

def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-06, keepdims: bool = False
) -> Tensor:
    """‖x1 - x2 + eps‖ₚ along the last axis.

    >>> nn.functional.pairwise_distance(mt.tensor([[3.0, 4.0]]), mt.zeros(2), eps=0).tolist()
    [5.0]
    """

def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The distance of each row of a matrix from each later row: (0, 1), (0, 2), ..., (1, 2), ...

    >>> nn.functional.pdist(mt.tensor([[0.0], [1.0], [5.0]])).tolist()
    [1.0, 5.0, 4.0]
    """
