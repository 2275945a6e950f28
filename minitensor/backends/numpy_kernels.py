"""The kernel that runs any op's NumPy form, for small inputs and for what NumPy does best."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitensor.core import dtypes
from minitensor.core.op import Op
from minitensor.core.quiet import quiet
from minitensor.core.registry import Call, Kernel, Run, register
from minitensor.core.spec import Array


def numpy_form(call: Call) -> Run:
    """Compute with NumPy, in float32 if the operands are narrower, and copy to the results."""
    function = call.op.numpy
    count = len(call.operands)
    widen = [call.op.computes and x.dtype in dtypes.HALF for x in call.operands]

    direct = function if isinstance(function, np.ufunc) and not any(widen) else call.op.numpy_into
    if direct:

        def run_direct(*arrays: Array) -> None:
            if direct is function:
                quiet().run(direct, *arrays[:count], out=arrays[count])
            else:
                quiet().run(direct, *arrays)

        # Left to itself, a ufunc follows its operands' layout, and gives a scalar for a 0-d result.
        if direct is function and call.results[0].ndim and all(x.contiguous for x in call.operands):
            vars(run_direct)["ufunc"] = direct
        return run_direct

    widens = any(widen)
    to_bfloat16 = any(x.dtype is dtypes.bfloat16 for x in call.results)

    def run(*arrays: Array) -> None:
        operands: Any = arrays[:count]
        if widens:
            pairs = zip(operands, widen, strict=True)
            operands = [x.astype(np.float32) if wide else x for x, wide in pairs]
        values: Any = function(*operands)
        for index, value in enumerate(values if isinstance(values, tuple) else (values,), count):
            if to_bfloat16 and arrays[index].dtype.kind == "V" and value.itemsize > 2:
                value = _rounded_to_odd(np.asarray(value.real, np.float64))
            arrays[index][...] = value

    return lambda *arrays: quiet().run(run, *arrays)


def _rounded_to_odd(x: Array) -> Array:
    """ml_dtypes reaches bfloat16 by way of float32. From this float32, that is one rounding."""
    near = x.astype(np.float32)
    inexact = (near != x) & (x == x)
    return np.asarray((near.view(np.int32) - (abs(near) > abs(x))) | inexact).view(np.float32)


def _has_numpy_form(call: Call) -> bool:
    return bool(call.op.numpy or call.op.numpy_into) and call.dtype in call.op.numpy_serves


register(Kernel("numpy_form", Op, numpy_form, "numpy", suits=_has_numpy_form))
