"""Dropout, of elements or of whole channels."""

from __future__ import annotations

import math
from collections.abc import Callable

from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.activations import SELU_DEPTH, activated
from minitensor.ops.dropout import dropped
from minitensor.ops.families import cast, widened

# The numbers of axes that each takes. For dropout2d, three might be (N, C, L) or (C, H, W).
_LAYOUTS = {
    "dropout1d": ((2, 3), "(N, C, L) or (C, L), got {}"),
    "dropout2d": (
        (4,),
        "(N, C, H, W), got {}; add a batch axis, or use dropout1d for (N, C, L) and dropout for "
        "(N, C)",
    ),
    "dropout3d": ((4, 5), "(N, C, D, H, W) or (C, D, H, W), got {}"),
}


def check_probability(name: str, p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"{name}: the probability of dropout must be in [0, 1], got {p}")


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability p, and divide the rest by 1 - p; unless not `training`.

    >>> sorted(set(nn.functional.dropout(mt.ones(100), 0.5).tolist()))
    [0.0, 2.0]
    """
    return _dropout("dropout", input, p, training, inplace, 0)


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, L) or (C, L).

    >>> mt.unique_values(nn.functional.dropout1d(mt.ones(1, 9))).size
    1
    """
    return _dropout("dropout1d", input, p, training, inplace, 1)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, H, W).

    >>> mt.unique_values(nn.functional.dropout2d(mt.ones(1, 1, 3, 3))).size
    1
    """
    return _dropout("dropout2d", input, p, training, inplace, 2)


def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, D, H, W) or (C, D, H, W).

    >>> mt.unique_values(nn.functional.dropout3d(mt.ones(1, 4, 4, 4))).size
    1
    """
    return _dropout("dropout3d", input, p, training, inplace, 3)


def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for `selu`, which keeps a mean of 0 and a variance of 1.

    >>> y = nn.functional.alpha_dropout(mt.randn(100_000), 0.2, training=True)
    >>> round(y.var().item(), 1)
    1.0
    """
    return _dropout("alpha_dropout", input, p, training, inplace, 0, _saturated)


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels, for an input of shape (N, C, ...).

    >>> y = nn.functional.feature_alpha_dropout(mt.ones(1, 1, 9), training=True)
    >>> mt.unique_values(y).size
    1
    """
    name = "feature_alpha_dropout"
    x = as_tensor(name, input)
    if training and x.ndim < 2:
        raise ShapeError(f"{name}: expected a shape (N, C, ...), got {x.shape}")
    return _dropout(name, x, p, training, inplace, x.ndim - 2, _saturated)


def _saturated(x: Tensor, p: float, mask_shape: Shape) -> Tensor:
    """Dropped values become the least that `selu` gives, and the mean and variance stay."""
    x, dtype = widened(x)
    scale = math.sqrt((1 - p) / (1 + p * SELU_DEPTH**2))
    return cast((dropped(x + SELU_DEPTH, p, mask_shape) - SELU_DEPTH) * scale, dtype)


def _dropout(
    name: str,
    input: Tensor,
    p: float,
    training: bool,
    inplace: bool,
    spatial: int,
    drop: Callable[[Tensor, float, Shape], Tensor] = dropped,
) -> Tensor:
    """Dropout in which the last `spatial` axes share one draw."""
    check_probability(name, p)
    x = as_tensor(name, input)
    if name in _LAYOUTS and x.ndim not in _LAYOUTS[name][0]:
        raise ShapeError(f"{name}: expected a shape {_LAYOUTS[name][1].format(x.shape)}")
    if not training or not p:
        return x
    if x.dtype not in dtypes.REAL:
        raise DTypeError(f"{name}: {x.dtype} is not supported; cast it with astype(mt.float32)")
    shape = x.shape[: x.ndim - spatial] + (1,) * spatial
    return activated(lambda x: drop(x, float(p), shape), x, inplace)
