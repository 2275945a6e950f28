# Made from the source by tools/make_stubs.py.
"""Counts of values: by integer, by bin and by run."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, overload
from minitensor.core.dtypes import DType
from minitensor.core.tensor import Tensor

def _weights(name: str, weights: Tensor | None, like: Tensor, shape: tuple[int, ...]) -> Tensor: ...
def _totals(bins: Tensor, weights: Tensor, count: int) -> Tensor:
    """The sum of the weights in each bin. The bins are trusted."""

def bincount(x: Tensor, /, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs in a vector; or the sum of the weights where it does.

    >>> mt.bincount(mt.tensor([1, 3, 1]))
    tensor([0, 2, 0, 1], shape=(4,), dtype=int64)
    """

def _edges(
    name: str, x: Tensor, bins: int | Tensor, span: Sequence[float] | None, dtype: DType
) -> Tensor:
    """The edges of bins for a float64 vector."""

def _histogram(
    name: str,
    points: Tensor,
    bins: Sequence[int | Tensor],
    span: Sequence[float] | None,
    weights: Tensor,
    density: bool,
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """For points in rows."""

class Histogram(NamedTuple):
    """The result of `histogram`."""

    hist: Tensor
    bin_edges: Tensor

def histogram(
    x: Tensor,
    /,
    bins: int | Tensor | Sequence[float] = 100,
    *,
    range: tuple[float, float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogram:
    """How many values, or how much weight, each bin holds, and the bins' edges.

    `bins` is the edges, or a number of equal bins over `range`, which by default spans the values.
    A bin includes its lower edge, and the last its upper one too. A density integrates to 1.

    >>> mt.histogram(mt.tensor([0.0, 1.0, 1.5, 4.0]), 2).hist
    tensor([3., 1.], shape=(2,), dtype=float32)
    """

class Histogramdd(NamedTuple):
    """The result of `histogramdd`."""

    hist: Tensor
    bin_edges: tuple[Tensor, ...]

def histogramdd(
    x: Tensor,
    /,
    bins: int | Sequence[int | Tensor],
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogramdd:
    """`histogram` of points, whose coordinates run along the last axis.

    `range` has the two ends for the first coordinate, then those for the second, and so on.

    >>> mt.histogramdd(mt.tensor([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]]), 2).hist
    tensor([[1., 0.],
            [1., 1.]], shape=(2, 2), dtype=float32)
    """

@overload
def unique_consecutive(
    x: Tensor,
    /,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: int | None = None,
) -> Tensor:
    """The first of each run of equal elements, or of equal slices along an axis.

    On request it also gives the run that each belongs to, and the runs' lengths.

    >>> mt.unique_consecutive(mt.tensor([7, 7, 2, 7]))
    tensor([7, 2, 7], shape=(3,), dtype=int64)
    """

@overload
def unique_consecutive(
    x: Tensor, /, return_inverse: bool = False, return_counts: bool = False, axis: int | None = None
) -> tuple[Tensor, ...]: ...
