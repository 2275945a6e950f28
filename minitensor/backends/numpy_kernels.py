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
        return lambda *arrays: quiet().run(direct, *arrays)

    def run(*arrays: Array) -> None:
        operands = zip(arrays, widen, strict=False)
        values: Any = function(*[x.astype(np.float32) if wide else x for x, wide in operands])
        values = values if isinstance(values, tuple) else (values,)
        for result, value in zip(arrays[count:], values, strict=True):
            if result.dtype.kind == "V" and value.itemsize >= 4 and value.dtype != np.float32:
                value = _rounded_to_odd(np.asarray(value.real, np.float64))
            np.copyto(result, value, casting="unsafe")

    return lambda *arrays: quiet().run(run, *arrays)


def _rounded_to_odd(x: Array) -> Array:
    """ml_dtypes reaches bfloat16 by way of float32. From this float32, that is one rounding."""
    near = x.astype(np.float32)
    inexact = (near != x) & (x == x)
    return np.asarray((near.view(np.int32) - (abs(near) > abs(x))) | inexact).view(np.float32)


register(Kernel("numpy_form", Op, numpy_form, "numpy"))
