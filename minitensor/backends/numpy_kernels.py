"""The kernel that runs any op's NumPy form, for small inputs and for what NumPy does best."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.memory import POOLED_FROM
from minitensor.core.op import Elementwise, Op, Reduction
from minitensor.core.quiet import Quietly
from minitensor.core.registry import Call, Kernel, Run, register
from minitensor.core.spec import Array


def numpy_form(call: Call) -> Run:
    """Compute with NumPy, in float32 if the operands are narrower, and copy to the results."""
    op, result, count = call.op, call.results[0], len(call.operands)
    has_halves = any(x.dtype in dtypes.HALF for x in call.operands + call.results)
    if isinstance(op.numpy, np.ufunc) and not (op.computes and has_halves):
        # Left to itself, a ufunc follows its operands' layout, and gives a scalar for a 0-d result.
        is_dense = result.ndim == 1 or (result.ndim and all(x.contiguous for x in call.operands))
        return Quietly(_into(op.numpy), op.numpy if is_dense and not call.in_place else None)
    if has_halves or len(call.results) > 1:
        return Quietly(op.numpy_into or _converting(call))
    if call.in_place and (fill := op.numpy_into_for(*call.operands)):
        return Quietly(fill)
    is_small = result.size * result.dtype.itemsize < POOLED_FROM
    if is_small and not call.in_place and (make := op.numpy_for(result, *call.operands)):
        return Quietly(_copying(make, count), make)
    is_plain = isinstance(op, Elementwise | Reduction)  # others may give a tuple of one result
    return Quietly(op.numpy_into or (_copying(op.numpy, count) if is_plain else _converting(call)))


def _into(ufunc: np.ufunc) -> Run:
    if ufunc in (np.maximum, np.minimum):  # which take `out` only by name
        return lambda x, y, out: ufunc(x, y, out=out)
    return ufunc


def _copying(function: Callable[..., Any], count: int) -> Run:
    def of_one(x: Array, out: Array) -> None:
        out[...] = function(x)

    def of_any(*arrays: Array) -> None:
        arrays[-1][...] = function(*arrays[:-1])

    return of_one if count == 1 else of_any


def _converting(call: Call) -> Run:
    """For any dtypes, and any number of results."""
    function, count = call.op.numpy, len(call.operands)
    widen = [call.op.computes and x.dtype in dtypes.HALF for x in call.operands]
    widens = any(widen)
    to_bfloat16 = any(x.dtype is dtypes.bfloat16 for x in call.results)

    def run(*arrays: Array) -> None:
        operands: Any = arrays[:count]
        if widens:
            pairs = zip(operands, widen, strict=True)
            operands = [x.astype(np.float32) if wide else x for x, wide in pairs]
        values: Any = function(*operands)
        for index, value in enumerate(values if isinstance(values, tuple) else (values,), count):
            is_wide = to_bfloat16 and value.itemsize > 2 and value.dtype.char != "f"
            if is_wide and arrays[index].dtype.kind == "V":
                value = _rounded_to_odd(np.asarray(value.real, np.float64))
            arrays[index][...] = value

    return run


def _rounded_to_odd(x: Array) -> Array:
    """ml_dtypes reaches bfloat16 by way of float32. From this float32, that is one rounding."""
    near = x.astype(np.float32)
    inexact = (near != x) & (x == x)
    return np.asarray((near.view(np.int32) - (abs(near) > abs(x))) | inexact).view(np.float32)


def _has_numpy_form(call: Call) -> bool:
    return bool(call.op.numpy or call.op.numpy_into) and call.dtype in call.op.numpy_serves


register(Kernel("numpy_form", Op, numpy_form, "numpy", suits=_has_numpy_form))
