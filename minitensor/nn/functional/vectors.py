"""The directions of vectors, and the angles and distances between them."""

from __future__ import annotations

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.registry import SMALL
from minitensor.core.shapes import Axes, as_axes, as_axis
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import reported_as
from minitensor.ops.distances import Pdist, above_diagonal
from minitensor.ops.families import cast, widened
from minitensor.ops.statistics import over_length


def normalize(input: Tensor, p: float = 2.0, axis: Axes = 1, eps: float = 1e-12) -> Tensor:
    """input / max(‖input‖ₚ, eps), with the norm taken along an axis.

    >>> nn.functional.normalize(mt.tensor([[1.0, 3.0]]), p=1).tolist()
    [[0.25, 0.75]]
    """
    x, dtype = widened(as_tensor("normalize", input))
    axis = as_axes("normalize", axis, x.ndim)
    if p == 2 and eps > 2.0**-80 and x.dtype in dtypes.REAL:  # a fraction of eps must not underflow
        return cast(over_length(x, axis, eps), dtype)
    if x.size and dtype is not dtypes.float16:  # a norm may overflow where its values do not
        huge = mt.linalg.vector_norm(x.detach(), axis, keepdims=True) > mt.finfo(x).max * 2.0**-32
        x = x * cast(mt.where(huge, 2.0**-32, 1.0), x.dtype)
    return cast(x / mt.clip(mt.linalg.vector_norm(x, axis, keepdims=True, ord=p), eps), dtype)


def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along an axis. A norm counts as at least `eps`.

    >>> nn.functional.cosine_similarity(mt.tensor([[2.0, 0.0]]), mt.eye(2)).tolist()
    [1.0, 0.0]
    """
    name = "cosine_similarity"
    x, y = as_tensor(name, x1), as_tensor(name, x2)
    x, dtype = widened(cast(x, mt.result_type(x, y)))
    if dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: {dtype} is not supported; use vecdot of normalized vectors")
    try:
        x, y = mt.broadcast_arrays(x, cast(y, x.dtype))
    except ShapeError:
        raise ShapeError(f"{name}: shapes {x.shape} and {y.shape} do not broadcast") from None
    axis = as_axis(name, axis, x.ndim)
    return cast(mt.sum(normalize(x, 2, axis, eps) * normalize(y, 2, axis, eps), axis), dtype)


def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdims: bool = False
) -> Tensor:
    """‖x1 - x2 + eps‖ₚ along the last axis.

    >>> nn.functional.pairwise_distance(mt.tensor([[3.0, 4.0]]), mt.zeros(2), eps=0).tolist()
    [5.0]
    """
    name = "pairwise_distance"
    x, y = as_tensor(name, x1), as_tensor(name, x2)
    x, dtype = widened(cast(x, mt.result_type(x, y)))
    with reported_as(name):
        gaps = x - cast(y, x.dtype) + eps
        norms = mt.linalg.vector_norm(gaps, -1 if gaps.ndim else None, keepdims=keepdims, ord=p)
    return cast(norms, dtype) if dtype in dtypes.HALF else norms


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The distance of each row of a matrix from each later row: (0, 1), (0, 2), ..., (1, 2), ...

    >>> nn.functional.pdist(mt.tensor([[0.0], [1.0], [5.0]])).tolist()
    [1.0, 5.0, 4.0]
    """
    x = as_tensor("pdist", input)
    if x.ndim != 2:
        raise ShapeError(f"pdist: expected a matrix, got shape {x.shape}")
    if p == 2 and x.dtype is dtypes.float32 and x.device is CPU and len(x) ** 2 >= SMALL:
        return apply(Pdist(), x.T)
    with reported_as("pdist"):
        return mt.take(mt.cdist(x, x, p).flatten(), above_diagonal(len(x), x.device))
