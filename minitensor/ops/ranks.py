"""Statistics of order: medians, quantiles and modes. NaN ranks as the largest value."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, get_args, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Axes, as_axes, as_axis, as_int
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, widened
from minitensor.ops.sorting import ValuesAndIndices, ordered

Interpolation: TypeAlias = Literal["linear", "lower", "higher", "midpoint", "nearest"]
_Rank: TypeAlias = Callable[[Tensor], Tensor]  # from sorted rows, a column of places in them


def _rows(name: str, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """`x` with some axes made into one, the last, which must not be empty."""
    length = math.prod(x.shape[axis] for axis in axes)
    if not length:
        raise ShapeError(
            f"{name}: an axis to reduce is empty in shape {x.shape}, so there is no answer"
        )
    moved = mt.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    return moved.reshape(*moved.shape[: x.ndim - len(axes)], length)


def _picked(
    name: str, x: Tensor, axis: int, keepdims: bool, pick: Callable[[Tensor], Tensor]
) -> ValuesAndIndices:
    """The elements along an axis that `pick` finds, as a column of indices into rows."""
    x = ordered(name, x)
    axis = as_axis(name, axis, x.ndim or 1)
    rows = _rows(name, x, (axis,) if x.ndim else ())
    indices = pick(rows.detach())
    pair = mt.take_along_axis(rows, indices)[..., 0], indices[..., 0]
    return ValuesAndIndices(*[mt.expand_dims(y, axis) if keepdims and x.ndim else y for y in pair])


def _holding(rows: Tensor, rank: _Rank) -> Tensor:
    """Where each row has the value of some rank. Sorting values is much faster than `argsort`."""
    in_order = mt.sort(rows)
    value = mt.take_along_axis(in_order, rank(in_order))
    return (rows == value) | (mt.isnan(rows) & mt.isnan(value))


def _first(mask: Tensor) -> Tensor:
    return mt.argmax(mask, -1, keepdims=True)


def _last_number(rows: Tensor) -> Tensor:
    """In sorted rows, the place of the last value that is not NaN; 0 if there is none."""
    return mt.clip(mt.count_nonzero(rows == rows, -1, keepdims=True) - 1, 0)


def _middle(rows: Tensor) -> Tensor:
    last = rows.shape[-1] - 1
    return mt.where(mt.isnan(rows[..., -1:]), last, last // 2)


def _median(
    name: str, x: Tensor, axis: int | None, keepdims: bool, rank: _Rank
) -> Tensor | ValuesAndIndices:
    if axis is not None:
        return _picked(name, x, axis, keepdims, lambda rows: _first(_holding(rows, rank)))
    x = ordered(name, x)
    if not x.size and x.dtype in dtypes.REAL:
        return mt.mean(x, keepdims=keepdims)
    found = _holding(_rows(name, x.detach(), tuple(range(x.ndim))), rank).reshape(x.shape)
    lowest = -math.inf if x.dtype in dtypes.REAL else mt.min(x)
    return mt.max(mt.where(found, x, lowest), keepdims=keepdims)  # which shares out the gradient


@overload
def median(x: Tensor, /, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
@overload
def median(x: Tensor, /, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
def median(
    x: Tensor, /, axis: int | None = None, *, keepdims: bool = False
) -> Tensor | ValuesAndIndices:
    """The middle value, or the lower of the middle two; or NaN if there is one.

    Along an axis, it also gives the first index of each. `quantile(x, 0.5)` takes the mean of the
    middle two, as NumPy's median does.

    >>> mt.median(mt.tensor([4, 1, 3, 2]))
    tensor(2, shape=(), dtype=int64)
    >>> mt.median(mt.tensor([[5, 1, 3]]), axis=1).indices
    tensor([2], shape=(1,), dtype=int64)
    """
    return _median("median", x, axis, keepdims, _middle)


@overload
def nanmedian(x: Tensor, /, axis: None = None, *, keepdims: bool = False) -> Tensor: ...
@overload
def nanmedian(x: Tensor, /, axis: int, *, keepdims: bool = False) -> ValuesAndIndices: ...
def nanmedian(
    x: Tensor, /, axis: int | None = None, *, keepdims: bool = False
) -> Tensor | ValuesAndIndices:
    """`median` of the values that are not NaN.

    >>> mt.nanmedian(mt.tensor([1.0, mt.nan, 3.0, 2.0]))
    tensor(2., shape=(), dtype=float32)
    """
    return _median("nanmedian", x, axis, keepdims, lambda rows: _last_number(rows) // 2)


def kthvalue(x: Tensor, /, k: int, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
    """The k-th smallest value along an axis, counted from 1, and its first index.

    >>> mt.kthvalue(mt.tensor([30, 10, 20]), 2).values
    tensor(20, shape=(), dtype=int64)
    """

    def rank(rows: Tensor) -> Tensor:
        if not 1 <= as_int("kthvalue", k) <= rows.shape[-1]:
            raise ShapeError(f"kthvalue: k must be from 1 to {rows.shape[-1]}, got {k}")
        return mt.full((1,) * rows.ndim, k - 1, device=rows.device)

    return _picked("kthvalue", x, axis, keepdims, lambda rows: _first(_holding(rows, rank)))


def _commonest(rows: Tensor) -> Tensor:
    """In sorted rows, the end of the first of the longest runs."""
    places = mt.arange(rows.shape[-1], device=rows.device)
    starts = mt.cummax(mt.where(rows != mt.roll(rows, 1, -1), places, 0), -1).values
    return mt.argmax(places - starts, -1, keepdims=True)


def mode(x: Tensor, /, axis: int = -1, *, keepdims: bool = False) -> ValuesAndIndices:
    """The commonest value along an axis, or the smallest of those, and its last index.

    Each NaN is distinct.

    >>> mt.mode(mt.tensor([3, 1, 3, 2])).values
    tensor(3, shape=(), dtype=int64)
    """

    def pick(rows: Tensor) -> Tensor:
        return rows.shape[-1] - 1 - _first(_holding(rows, _commonest).flip(-1))

    return _picked("mode", x, axis, keepdims, pick)


def _fractions(name: str, q: float | Sequence[float] | Tensor, rows: Tensor) -> Tensor:
    if not isinstance(q, Tensor):
        q = mt.tensor(q, dtype=dtypes.float64)
    if q.ndim > 1:
        raise ShapeError(f"{name}: q must be a number or a vector, not of shape {q.shape}")
    if q.dtype in dtypes.COMPLEX:
        raise DTypeError(f"{name}: q must be real, not {q.dtype}")
    require((q >= 0) & (q <= 1), q, f"{name}: q must be in [0, 1]")
    # In its own precision, a float32 0.1 times 10 is exactly 1.
    return (widened(q)[0] if rows.shape[-1] <= 2**24 else cast(q, dtypes.float64)).to(rows.device)


def _quantile(
    name: str,
    x: Tensor,
    q: float | Sequence[float] | Tensor,
    axis: Axes,
    keepdims: bool,
    interpolation: Interpolation,
) -> Tensor:
    if interpolation not in get_args(Interpolation):
        raise ValueError(
            f"{name}: interpolation must be one of {get_args(Interpolation)}, not {interpolation!r}"
        )
    x = ordered(name, x)
    axes = as_axes(name, axis, x.ndim)
    rows = _rows(name, x, axes)
    fractions, rows = _fractions(name, q, rows), mt.sort(rows)
    places = fractions.reshape(-1) * _last_number(rows)
    if name == "quantile":
        places = mt.where(mt.isnan(rows[..., -1:]), rows.shape[-1] - 1, places)

    def at(rounded: Callable[[Tensor], Tensor]) -> Tensor:
        indices = cast(rounded(places.detach()), dtypes.int64)
        return cast(mt.take_along_axis(rows, indices), dtypes.float64)

    if interpolation in ("linear", "midpoint"):
        weight = places - mt.floor(places.detach()) if interpolation == "linear" else 0.5
        result = mt.lerp(at(mt.floor), at(mt.ceil), weight)
    else:
        result = at({"lower": mt.floor, "higher": mt.ceil, "nearest": mt.round}[interpolation])
    shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keepdims or a not in axes]
    result = mt.moveaxis(result, -1, 0).reshape((*fractions.shape, *shape))
    return cast(result, mt.result_type(x, 1.0))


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
    return _quantile("quantile", x, q, axis, keepdims, interpolation)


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
    return _quantile("nanquantile", x, q, axis, keepdims, interpolation)
