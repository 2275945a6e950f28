# Made from the source by tools/make_stubs.py.
"""Max pooling to a given size."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.volumes import Pooled

Grid: TypeAlias = int | Sequence[int | None]

@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor:
    """The largest values in `output_size` windows that cover the last axis evenly.

    >>> nn.functional.adaptive_max_pool1d(mt.tensor([[1.0, 5.0, 4.0, 2.0, 3.0]]), 2).tolist()
    [[5.0, 4.0]]
    """

@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool1d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor:
    """The largest values in windows that cover the last two axes evenly. None keeps an axis.

    `return_indices` adds where each value lies in its flattened plane.

    >>> nn.functional.adaptive_max_pool2d(mt.arange(6.0).reshape(1, 2, 3), (1, None)).tolist()
    [[[3.0, 4.0, 5.0]]]
    """

@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool2d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Grid, return_indices: Literal[False] = False
) -> Tensor:
    """The largest values in windows that cover the last three axes evenly. None keeps an axis.

    >>> nn.functional.adaptive_max_pool3d(mt.ones(2, 5, 6, 7), 2).shape
    (2, 2, 2, 2)
    """

@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Grid, return_indices: Literal[True]
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool3d(input: Tensor, output_size: Grid, return_indices: bool) -> Pooled: ...
def _adaptive(axes: int, input: Tensor, output_size: Grid, with_places: bool) -> Pooled: ...
def _largest(x: Tensor, rows: int, columns: int) -> tuple[Tensor, ...]: ...
