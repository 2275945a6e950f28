# Made from the source by tools/make_stubs.py.
"""Statistics of order: medians, quantiles and modes. NaN ranks as the largest value."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, overload
from minitensor.core.shapes import Axes
from minitensor.core.tensor import Tensor
from minitensor.ops.sorting import ValuesAndIndices

Interpolation: TypeAlias = Literal["linear", "lower", "higher", "midpoint", "nearest"]
_Rank: TypeAlias = Callable[[Tensor], Tensor]

def _rows(name: str, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """`x` with some axes made into one, the last, which must not be empty."""

def _picked(
    name: str, x: Tensor, axis: int, keepdims: bool, pick: Callable[[Tensor], Tensor]
) -> ValuesAndIndices:
    """The elements along an axis that `pick` finds, as a column of indices into rows."""

def _holding(rows: Tensor, rank: _Rank) -> Tensor:
    """Where each row has the value of some rank. Sorting values is much faster than `argsort`."""

def _first(mask: Tensor) -> Tensor: ...
def _last_number(rows: Tensor) -> Tensor:
    """In sorted rows, the place of the last value that is not NaN; 0 if there is none."""

def _middle(rows: Tensor) -> Tensor: ...
def _median(
    name: str, x: Tensor, axis: int | None, keepdims: bool, rank: _Rank
) -> Tensor | ValuesAndIndices: ...
@overload
def median(x: Tensor, /, axis: None = None, *, keepdims: bool = False) -> Tensor:
    """The middle value, or the lower of the middle two; or NaN if there is one.

    Along an axis, it also gives the first index of each. `quantile(x, 0.5)` takes the mean of the
    middle two, as NumPy's median does.

    >>> mt.median(mt.tensor([4, 1, 3, 2]))
    tensor(2, shape=(), dtype=int64)
    >>> mt.median(mt.tensor([[5, 1, 3]]), axis=1).indices
    tensor([2], shape=(1,), dtype=int64)
    """

@overload
def median(x: Tensor, /, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
@overload
def nanmedian(x: Tensor, /, axis: None = None, *, keepdims: bool = False) -> Tensor:
    """`median` of the values that are not NaN.

    >>> mt.nanmedian(mt.tensor([1.0, mt.nan, 3.0, 2.0]))
    tensor(2., shape=(), dtype=float32)
    """

@overload
def nanmedian(x: Tensor, /, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
def kthvalue(x: Tensor, /, k: int, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
    """The k-th smallest value along an axis, counted from 1, and its first index.

    >>> mt.kthvalue(mt.tensor([30, 10, 20]), 2).values
    tensor(20, shape=(), dtype=int64)
    """

def _commonest(rows: Tensor) -> Tensor:
    """In sorted rows, the end of the first of the longest runs."""

def mode(x: Tensor, /, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
    """The commonest value along an axis, or the smallest of those, and its last index.

    Each NaN is distinct.

    >>> mt.mode(mt.tensor([3, 1, 3, 2])).values
    tensor(3, shape=(), dtype=int64)
    """

def _fractions(name: str, q: float | Sequence[float] | Tensor, rows: Tensor) -> Tensor: ...
def _quantile(
    name: str,
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: Axes,
    keepdims: bool,
    interpolation: Interpolation,
) -> Tensor: ...
def quantile(
    x: Tensor,
    /,
    q: float | Sequence[float] | Tensor,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    interpolation: Interpolation = "linear",
) -> Tensor:
    """The value that lies the fraction `q` of the way through the sorted ones; NaN if there is one.

    A vector of fractions makes the result's first axis. `interpolation` says what to take between
    two values.

    >>> mt.quantile(mt.tensor([1.0, 2.0, 4.0]), [0.25, 0.75])
    tensor([1.5, 3. ], shape=(2,), dtype=float32)
    """

def nanquantile(
    x: Tensor,
    /,
    q: float | Sequence[float] | Tensor,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    interpolation: Interpolation = "linear",
) -> Tensor:
    """`quantile` of the values that are not NaN.

    >>> mt.nanquantile(mt.tensor([1.0, mt.nan, 2.0]), 0.5)
    tensor(1.5, shape=(), dtype=float32)
    """
