"""Counts of values: by integer, by bin and by run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DType
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import as_axis, as_int, with_length
from minitensor.core.tensor import Tensor
from minitensor.ops.checks import require
from minitensor.ops.families import cast, in_double
from minitensor.ops.gathering import Scatter, scattered, take_trusted


def _weights(name: str, weights: Tensor | None, like: Tensor, shape: tuple[int, ...]) -> Tensor:
    if weights is None:
        return mt.ones((), dtype=dtypes.int64, device=like.device)
    weights = as_tensor(name, weights)
    if weights.shape != shape:
        raise ShapeError(f"{name}: expected weights of shape {shape}, got {weights.shape}")
    return weights.reshape(-1)


def _totals(bins: Tensor, weights: Tensor, count: int) -> Tensor:
    """The sum of the weights in each bin. The bins are trusted."""
    dtype = weights.dtype if weights.dtype in dtypes.FLOATING else dtypes.int64
    zeros = mt.zeros(count, dtype=dtype, device=bins.device)
    return scattered(Scatter((None,), (0,), True), zeros, cast(weights, dtype), [bins])


def bincount(x: Tensor, /, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs in a vector; or the sum of the weights where it does.

    >>> mt.bincount(mt.tensor([1, 3, 1]))
    tensor([0, 2, 0, 1], shape=(4,), dtype=int64)
    """
    x = as_tensor("bincount", x)
    if x.dtype in dtypes.FLOATING:
        raise DTypeError(f"bincount: expected integers, not {x.dtype}; for floats use histogram")
    if x.ndim != 1:
        raise ShapeError(f"bincount: expected a vector, got shape {x.shape}; flatten it")
    if as_int("bincount", minlength) < 0:
        raise ValueError(f"bincount: minlength must not be negative, got {minlength}")
    weights = _weights("bincount", weights, x, x.shape)
    if x.size:
        require((least := mt.min(x)) >= 0, least, "bincount: values must not be negative")
    count = max(int(mt.max(x)) + 1 if x.size else 0, minlength)
    return _totals(mt.astype(x, dtypes.int64, copy=weights.requires_grad), weights, count)


def _edges(
    name: str, x: Tensor, bins: int | Tensor, span: Sequence[float] | None, dtype: DType
) -> Tensor:
    """The edges of bins for a float64 vector."""
    if getattr(bins, "ndim", 0):
        edges = as_tensor(name, bins).detach()
        if edges.ndim != 1 or edges.size < 2 or span is not None:
            raise ValueError(
                f"{name}: edges must be a vector of two or more, with no range; got shape "
                f"{edges.shape} and range {span}"
            )
        require(edges[1:] >= edges[:-1], edges[1:], f"{name}: the edges must be in ascending order")
        return edges.astype(mt.result_type(edges, dtype), device=x.device)
    count = as_int(name, bins)
    if count < 1:
        raise ValueError(f"{name}: there must be at least one bin, got {count}")
    if span is None and x.size:
        ends = mt.stack([mt.min(x), mt.max(x)])
        require(mt.isfinite(ends), ends, f"{name}: without a range, the values must be finite")
    else:
        low, high = (0, 1) if span is None else span
        if not -math.inf < low <= high < math.inf:
            raise ValueError(f"{name}: the range must be finite and ascending, got {span}")
        ends = mt.stack(
            [mt.full((), n, dtype=dtypes.float64, device=x.device) for n in (low, high)]
        )
    margin = mt.where(ends[0] == ends[1], 0.5, 0.0)
    low_end, high_end = ends[0] - margin, ends[1] + margin
    steps = mt.arange(count, dtype=dtypes.float64, device=x.device)
    # As NumPy rounds them, but in halves, since the span itself may overflow.
    starts = 2 * (steps * ((high_end / 2 - low_end / 2) / count) + low_end / 2)
    return cast(mt.concat([starts, high_end[None]]), dtype)


def _histogram(
    name: str,
    points: Tensor,
    bins: Sequence[int | Tensor],
    span: Sequence[float] | None,
    weights: Tensor,
    density: bool,
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """For points in rows."""
    if span is not None and len(span) != 2 * len(bins):
        raise ValueError(f"{name}: the range must be {2 * len(bins)} numbers, got {span}")
    (columns,), dtype = in_double(name, points.detach().T)
    dtype = dtypes.compute_dtype(dtype)  # half precision cannot count far
    # Integers that float32 would round could fall outside its edges.
    edge_dtype = dtype if points.dtype in dtypes.REAL else dtypes.float64
    edges = tuple(
        _edges(name, x, each, None if span is None else span[2 * i : 2 * i + 2], edge_dtype)
        for i, (x, each) in enumerate(zip(columns, bins, strict=True))
    )
    place, inside = mt.zeros((), dtype=dtypes.int64), mt.ones((), dtype=dtypes.bool_)
    volume = mt.ones((), dtype=dtypes.float64, device=points.device)
    for x, own in zip(columns, edges, strict=True):
        place = place * (own.size - 1) + mt.searchsorted(own[1:-1], x, side="right")
        inside = inside & (x >= own[0]) & (x <= own[-1])
        volume = volume[..., None] * mt.diff(cast(own, dtypes.float64))
    counted = mt.where(inside, cast(weights, mt.result_type(weights, dtypes.float64)), 0)
    totals = _totals(place, counted, volume.size).reshape(volume.shape)
    totals = totals / mt.sum(totals) / volume if density else totals
    return cast(totals, mt.result_type(weights, dtype)), edges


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
    x = as_tensor("histogram", x)
    bins = mt.tensor(bins, dtype=dtypes.float64) if isinstance(bins, Sequence) else bins
    weight = _weights("histogram", weight, x, x.shape)
    totals, (edges,) = _histogram("histogram", x.reshape(x.size, 1), [bins], range, weight, density)
    return Histogram(totals, edges)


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
    x = as_tensor("histogramdd", x)
    if x.ndim < 2 or not x.shape[-1]:
        raise ShapeError(f"histogramdd: expected points in rows, got shape {x.shape}")
    each = bins if isinstance(bins, Sequence) else [bins] * x.shape[-1]
    if len(each) != x.shape[-1]:
        raise ShapeError(f"histogramdd: {len(each)} sets of bins for {x.shape[-1]} coordinates")
    weight = _weights("histogramdd", weight, x, x.shape[:-1])
    return Histogramdd(*_histogram("histogramdd", x.flatten(0, -2), each, range, weight, density))


@overload
def unique_consecutive(
    x: Tensor,
    /,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: int | None = None,
) -> Tensor: ...
@overload
def unique_consecutive(
    x: Tensor, /, return_inverse: bool = False, return_counts: bool = False, axis: int | None = None
) -> tuple[Tensor, ...]: ...
def unique_consecutive(
    x: Tensor, /, return_inverse: bool = False, return_counts: bool = False, axis: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """The first of each run of equal elements, or of equal slices along an axis.

    On request it also gives the run that each belongs to, and the runs' lengths.

    >>> mt.unique_consecutive(mt.tensor([7, 7, 2, 7]))
    tensor([7, 2, 7], shape=(3,), dtype=int64)
    """
    given = as_tensor("unique_consecutive", x)
    x = given.reshape(-1) if axis is None else given
    along = as_axis("unique_consecutive", axis or 0, x.ndim)
    rows = mt.moveaxis(x, along, 0)
    changes = rows[1:] != rows[:-1]
    changes = mt.any(changes, range(1, x.ndim)) if x.ndim > 1 else changes
    edge = mt.ones(1, dtype=dtypes.bool_, device=x.device)
    begins = mt.concat([edge[: len(rows)], changes, edge])  # the last marks the end
    (bounds,) = mt.nonzero(begins)
    results = [
        take_trusted(
            x, bounds[:-1].reshape(with_length((1,) * x.ndim, along, len(bounds) - 1)), along
        )
    ]
    if return_inverse:
        runs = mt.cumulative_sum(begins[:-1]) - 1
        results.append(runs.reshape(given.shape) if axis is None else runs)
    if return_counts:
        results.append(mt.diff(bounds))
    return tuple(results) if len(results) > 1 else results[0]
