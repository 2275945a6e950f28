"""Extremes, sorting, searching and distinct values."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.torch import return_types
from minitensor.torch.door.arguments import axes, binary, reduction, scalars_too
from minitensor.torch.door.tables import Function, function, functions, method, methods, renamed

_Sorted, _Extremes = return_types.define("sort"), return_types.define("aminmax", "min max")


def _extreme(value: Function, place: Function, of_two: Function) -> Function:
    pair, of_two = return_types.define(value.__name__), binary(of_two)

    def _call(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        if other is not None or (isinstance(dim, Tensor)):
            return of_two(input, dim if other is None else other)
        if dim is None:
            return value(input)
        if not input.ndim:
            return pair(value(input, axes(input, dim)), place(input))
        indices = place(input, dim, keepdims=keepdim)
        if not (input.requires_grad and mt.is_grad_enabled()):
            return pair(value(input, dim, keepdims=keepdim), indices)
        # Of equal values, only the one that the index names gets the gradient.
        values = mt.take_along_axis(input, indices if keepdim else mt.unsqueeze(indices, dim), dim)
        return pair(values if keepdim else mt.squeeze(values, dim), indices)

    return _call


def paired(native: Function) -> Function:
    """A function whose result, if it is values with indices, is of PyTorch's type."""
    pair, f = return_types.define(native.__name__), renamed(native)

    def _call(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        result = f(input, *args, **kwargs)
        return result if isinstance(result, Tensor) else pair(*result)

    return scalars_too(_call)


def _argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None) -> Any:
    return mt.argsort(input, dim, descending=bool(descending))


def _sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None) -> Any:
    indices = _argsort(input, dim, descending)
    return _Sorted(mt.take_along_axis(input, indices, dim), indices)


@method
def aminmax(input: Tensor, *, dim: Any = None, keepdim: bool = False) -> Any:
    """The smallest and the largest values."""
    return _Extremes(*[f(input, axes(input, dim), keepdims=keepdim) for f in (mt.min, mt.max)])


@method
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The places of what is not zero: a row for each, or `as_tuple` a vector for each axis."""
    places = mt.nonzero(input if input.ndim else input[None])
    if as_tuple:
        return places
    return mt.stack(places, 1) if input.ndim else places[0][:, None][:, :0]


@method
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along an axis, in order."""
    if dim is None and not (return_inverse or return_counts):
        return mt.unique_values(input)
    if dim is None and not return_inverse:
        return tuple(mt.unique_counts(input))
    if dim is None:
        values, _, inverse, counts = mt.unique_all(input)
    else:
        order = mt.arange(input.shape[dim], device=input.device)
        rows = mt.moveaxis(input, dim, 0)[..., None].flatten(1)
        for column in mt.unstack(rows, 1)[::-1]:  # stable sorts, from the last key to the first
            order = order[mt.argsort(column[order])]
        found: Any = mt.unique_consecutive(mt.take(input, order, dim), True, True, dim)
        values, inverse, counts = found[0], found[1][mt.argsort(order)], found[2]
    extras = [inverse] * bool(return_inverse) + [counts] * bool(return_counts)
    return (values, *extras) if extras else values


@function
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Any = None,
    sorter: Any = None,
) -> Tensor:
    """Where values belong in a sorted vector, or in each row of a stack of them."""
    if right and side == "left":
        raise RuntimeError("searchsorted: right=True contradicts side='left'")
    side = side or ("right" if right else "left")
    if sorter is not None:
        sorted_sequence = mt.take_along_axis(sorted_sequence, sorter)
    if sorted_sequence.ndim <= 1:
        places = mt.searchsorted(sorted_sequence, input, side=side)
    elif sorted_sequence.shape[:-1] != input.shape[:-1]:
        shapes = f"{sorted_sequence.shape} and {input.shape}"
        raise ShapeError(f"searchsorted: {shapes} may differ only in the last length")
    else:
        rows = zip(mt.flatten(sorted_sequence, 0, -2), mt.flatten(input, 0, -2), strict=True)
        found = [mt.searchsorted(row, values, side=side) for row, values in rows]
        places = mt.stack(found).reshape(input.shape) if found else input
    return mt.astype(places, mt.int32 if out_int32 else mt.int64, copy=False)


methods(
    {
        "max": _extreme(mt.max, mt.argmax, mt.maximum),
        "min": _extreme(mt.min, mt.argmin, mt.minimum),
        "argmax": reduction(mt.argmax),
        "argmin": reduction(mt.argmin),
        "sort": scalars_too(_sort),
        "argsort": scalars_too(_argsort),
        "msort": lambda input: mt.sort(input, 0) if input.ndim else input.clone(),
        "topk": paired(mt.topk),
        "kthvalue": paired(mt.kthvalue),
        "median": paired(mt.median),
        "mode": paired(mt.mode),
        "cummax": paired(mt.cummax),
        "cummin": paired(mt.cummin),
        "argwhere": lambda input: nonzero(input),
        "unique_consecutive": renamed(mt.unique_consecutive),
    }
)
functions(
    {
        "bucketize": lambda input, boundaries, *, out_int32=False, right=False: searchsorted(
            boundaries, input, out_int32=out_int32, right=right
        ),
        "isin": lambda elements, test_elements, *, assume_unique=False, invert=False: mt.isin(
            elements, test_elements, invert=invert
        ),
    }
)
