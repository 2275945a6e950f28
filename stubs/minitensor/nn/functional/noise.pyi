# Made from the source by tools/make_stubs.py.
"""Dropout, of elements or of whole channels."""

from collections.abc import Callable
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.ops.dropout import dropped

def check_probability(name: str, p: float) -> None: ...
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability p, and divide the rest by 1 - p; unless not `training`.

    >>> sorted(set(nn.functional.dropout(mt.ones(100), 0.5).tolist()))
    [0.0, 2.0]
    """

def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, L) or (C, L).

    >>> mt.unique_values(nn.functional.dropout1d(mt.ones(1, 9))).size
    1
    """

def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, H, W).

    >>> mt.unique_values(nn.functional.dropout2d(mt.ones(1, 1, 3, 3))).size
    1
    """

def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels, for an input of shape (N, C, D, H, W) or (C, D, H, W).

    >>> mt.unique_values(nn.functional.dropout3d(mt.ones(1, 4, 4, 4))).size
    1
    """

def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for `selu`, which keeps a mean of 0 and a variance of 1.

    >>> y = nn.functional.alpha_dropout(mt.randn(100_000), 0.2, training=True)
    >>> round(y.var().item(), 1)
    1.0
    """

def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels, for an input of shape (N, C, ...).

    >>> y = nn.functional.feature_alpha_dropout(mt.ones(1, 1, 9), training=True)
    >>> mt.unique_values(y).size
    1
    """

def _saturated(x: Tensor, p: float, mask_shape: Shape) -> Tensor:
    """Dropped values become the least that `selu` gives, and the mean and variance stay."""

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
