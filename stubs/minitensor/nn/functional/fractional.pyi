# Made from the source by tools/make_stubs.py.
"""Max pooling over windows that lie at random."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size
from minitensor.nn.functional.volumes import Pooled

Ratio: TypeAlias = float | Sequence[float]

@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor:
    """Graham's max pooling, whose windows lie at random, to shrink planes by any ratio.

    Give either `output_size` or `output_ratio`. `_random_samples`, of shape (N, C, 2), can stand in
    for the draws from [0, 1): the one for the columns, and then the one for the rows.

    >>> nn.functional.fractional_max_pool2d(mt.ones(3, 10, 10), 2, output_ratio=0.7).shape
    (3, 7, 7)
    """

@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    *,
    return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled: ...
@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor:
    """`fractional_max_pool2d` over three axes. Here `_random_samples` has them in their order.

    >>> nn.functional.fractional_max_pool3d(mt.ones(1, 6, 6, 6), 2, output_size=4).shape
    (1, 4, 4, 4)
    """

@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    *,
    return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Size,
    output_size: Size | None = None,
    output_ratio: Ratio | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled: ...
def _fractional(
    axes: int,
    input: Tensor,
    kernel_size: Size,
    size: Size | None,
    ratio: Ratio | None,
    with_places: bool,
    draws: Tensor | None,
) -> Pooled: ...
def _largest_of(x: Tensor, tables: list[Tensor], with_places: bool) -> Pooled:
    """Pool the windows that a table of (..., windows, places in each) lists for each axis."""
