"""Sums, statistics and norms."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import axes, dtype_of, in_dtype, reduction, scalars_too
from minitensor.torch.door.tables import (
    Function,
    functions,
    in_place_methods,
    method,
    methods,
    renamed,
)


def _total_dtype(x: Tensor, dtype: Any) -> Any:
    return mt.int64 if dtype is None and x._spec.dtype in dtypes.UNSIGNED else dtype_of(dtype)


def total(native: Function) -> Function:
    """A reduction that takes a `dtype`, and totals unsigned integers in int64."""

    def _call(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
        if dtype is not None or input._spec.dtype in dtypes.UNSIGNED:
            dtype = _total_dtype(input, dtype)
        return native(input, axes(input, dim), dtype=dtype, keepdims=keepdim)

    return _call


def _running(native: Function) -> Function:
    def _call(input: Tensor, dim: int, *, dtype: Any = None) -> Any:
        return native(input, dim, dtype=_total_dtype(input, dtype))

    return scalars_too(_call)


def _truth(native: Function) -> Function:
    def _call(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        result = native(input, () if dim in ((), []) else axes(input, dim), keepdims=keepdim)
        return mt.astype(result, mt.uint8) if input.dtype is mt.uint8 else result

    return _call


def _spread(native: Function, *, with_mean: bool = False) -> Function:
    def _call(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        if correction is None:
            correction = 1 if unbiased is None else int(unbiased)
        elif unbiased is not None:
            raise TypeError(f"{native.__name__}: give unbiased or correction, not both")
        result = native(input, axes(input, dim), correction=correction, keepdims=keepdim)
        return (result, mean(input, dim, keepdim)) if with_mean else result

    return _call


@method
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean over some axes."""
    return mt.mean(in_dtype(input, dtype), axes(input, dim), keepdims=keepdim)


@method
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer occurs, or the sum of its weights in float32 or float64."""
    if weights is not None and weights.dtype is not mt.float32:
        weights = mt.astype(weights, mt.float64, copy=False)
    return mt.bincount(input, weights, minlength)


@method
def norm(
    input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    """The p-norm of the elements along some axes, or the nuclear norm of matrices."""
    input, dim = in_dtype(input, dtype), axes(input, dim)
    if p != "nuc":
        order = 2 if p in ("fro", None) else p
        return mt.linalg.vector_norm(input, dim, keepdims=keepdim, ord=order)
    dim = (0, 1) if dim is None else dim
    result = mt.linalg.matrix_norm(mt.moveaxis(input, dim, (-2, -1)), keepdims=keepdim, ord="nuc")
    return mt.moveaxis(result, (-2, -1), dim) if keepdim else result


methods(
    {
        "sum": total(mt.sum),
        "prod": total(mt.prod),
        "amax": reduction(mt.max),
        "amin": reduction(mt.min),
        "logsumexp": reduction(mt.logsumexp),
        "all": _truth(mt.all),
        "any": _truth(mt.any),
        "std": _spread(mt.std),
        "var": _spread(mt.var),
        "count_nonzero": lambda input, dim=None: mt.count_nonzero(input, axes(input, dim)),
        "dist": lambda input, other, p=2: norm(input - other, p),
        "softmax": lambda input, dim, dtype=None: mt.softmax(in_dtype(input, dtype), dim),
        "log_softmax": lambda input, dim, dtype=None: mt.log_softmax(in_dtype(input, dtype), dim),
        "logcumsumexp": scalars_too(renamed(mt.logcumsumexp)),
        "diff": lambda input, n=1, dim=-1, prepend=None, append=None: mt.diff(
            input, dim, n=n, prepend=prepend if n else None, append=append if n else None
        ),
    }
)
in_place_methods({"cumsum": _running(mt.cumulative_sum), "cumprod": _running(mt.cumulative_prod)})
functions(
    {"std_mean": _spread(mt.std, with_mean=True), "var_mean": _spread(mt.var, with_mean=True)}
)
