"""Histograms, covariances, integrals, and reductions that leave out NaN."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.torch import return_types
from minitensor.torch.door.arguments import axes
from minitensor.torch.door.tables import Function, function, functions, method, methods, renamed
from minitensor.torch.functions.ordering import paired
from minitensor.torch.functions.reductions import total

_Histogram = return_types.define("histogram", "hist bin_edges")
_Histogramdd = return_types.define("histogramdd", "hist bin_edges")


def _quantile(native: Function) -> Function:
    return lambda input, q, dim=None, keepdim=False, *, interpolation="linear": native(
        input, q, axes(input, dim), keepdims=keepdim, interpolation=interpolation
    )


@method
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`; or if those are equal, over all the values."""
    input = input.detach()
    if min == max and 0 not in input.shape:
        min, max = float(mt.min(input)), float(mt.max(input))
    limits = (min - 1, max + 1) if min == max else (min, max)
    return mt.astype(mt.histogram(input, bins, range=limits).hist, input.dtype)


@function
def gradient(input: Tensor, *, spacing: Any = None, dim: Any = None, edge_order: int = 1) -> Any:
    """The slopes along some axes, by central differences."""
    spacing = 1.0 if spacing is None else spacing
    return mt.gradient(input, spacing=spacing, axis=dim, edge_order=edge_order)


def _histogram(input: Tensor, bins: Any = 100, **options: Any) -> Any:
    return _Histogram(*mt.histogram(input, bins, **options))


def _histogramdd(input: Tensor, bins: Any, range: Any = None, *args: Any, **options: Any) -> Any:
    counts, edges = renamed(mt.histogramdd)(input, bins, range, *args, **options)
    return _Histogramdd(counts, tuple(edges))


methods(
    {
        "corrcoef": renamed(mt.corrcoef),
        "cov": renamed(mt.cov),
        "histogram": _histogram,
        "nanmean": total(mt.nanmean),
        "nanmedian": paired(mt.nanmedian),
        "nanquantile": _quantile(mt.nanquantile),
        "nansum": total(mt.nansum),
        "quantile": _quantile(mt.quantile),
    }
)
functions(
    {
        "cumulative_trapezoid": renamed(mt.cumulative_trapezoid, x="x"),
        "histogramdd": _histogramdd,
        "trapezoid trapz": renamed(mt.trapezoid, x="x"),
    }
)
