"""Convolution and its two gradients through cuDNN, where it is installed and can do them."""

from __future__ import annotations

import functools
from typing import cast

from minitensor.backends.cuda import convolution  # noqa: F401  (its kernels go behind these)
from minitensor.backends.cuda.copying import assign
from minitensor.backends.layout import permuted
from minitensor.core import dtypes
from minitensor.core.errors import DeviceError
from minitensor.core.plan import plan_for
from minitensor.core.registry import Call, Run
from minitensor.machinery.cuda import dnn, runtime
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.cuda.trials import Sample, tried_kernel
from minitensor.machinery.signatures import Region
from minitensor.ops import convolution as ops
from minitensor.ops.arithmetic import Add

# Each op's direction, and which of its arrays are x, w and y. The result is the last.
_ROLES: dict[type, tuple[dnn.Direction, tuple[int, int, int]]] = {
    ops.Convolution: ("Forward", (0, 1, -1)),
    ops.TransposedConvolution: ("BackwardData", (-1, 1, 0)),
    ops.ConvolutionWeightGrad: ("BackwardFilter", (0, -1, 1)),
}


def _uses_tf32(call: Call) -> bool:
    return runtime.tf32.convolution and call.dtype is dtypes.float32


def _convolver(call: Call) -> dnn.Convolver | None:
    library, op = runtime.driver_of(call.results[0].device).dnn, cast("ops.Windowed", call.op)
    if library is None:
        return None
    direction, roles = _ROLES[type(op)]
    x, w, y = ((call.operands + call.results)[k].shape for k in roles)
    problem = dnn.Problem(direction, call.dtype, x, w, y, op.geometry, _uses_tf32(call))
    return cast("dnn.Convolver | None", library.convolver(problem))


def _sample(call: Call) -> Sample:
    """The two axes differ in everything, and the channels are such as tensor cores take."""
    op = cast("ops.Windowed", call.op)
    groups, dilation = min(op.geometry.groups, 2), (1, min(max(op.geometry.dilation), 2))
    geometry = ops.Geometry((2, 1), (1, 0), dilation, groups)
    shapes = (2, 16, 9, 8), (32, 16 // groups, 3, 2), (2, 32, 5, 8 - dilation[1])
    given = dict(zip(_ROLES[type(op)][1], shapes, strict=True))
    coarsest = dtypes.float16 if _uses_tf32(call) else None
    return Sample(type(op)(geometry, (given[-1][2], given[-1][3])), (given[0], given[1]), coarsest)


def _suits(call: Call) -> bool:
    return _convolver(call) is not None


def _laid_out(job: Job, x: Region, channels_last: bool) -> Region:
    """Scratch memory of an array's shape, in cuDNN's layout."""
    if not channels_last:
        return job.scratch(x.shape, job.call.dtype)
    return permuted(job.scratch(permuted(x, 0, 2, 3, 1).shape, job.call.dtype), 0, 3, 1, 2)


def cudnn_convolution(call: Call) -> Run:
    convolver, roles = _convolver(call), _ROLES[type(call.op)][1]
    if convolver is None:  # only a trial's sample can get here
        raise DeviceError("cuDNN has no algorithm for it")
    channels_last = convolver.channels_last

    @functools.cache
    def job(*are_aligned: bool) -> Run:
        made = Job(call)
        *bias, out = made.arrays[2:]
        given = {-1: _laid_out(made, out, True) if channels_last else out}
        for k, x in enumerate(made.arrays[:2]):
            is_fit = are_aligned[k] and call.operands[k].contiguous and not channels_last
            given[k] = x if is_fit else _laid_out(made, x, channels_last)
            if not is_fit:
                assign(made, given[k], x)
        made.then(convolver, *[given[k] for k in roles])
        if channels_last:
            assign(made, out, given[-1])
        if bias:
            terms = out, bias[0].view((out.shape[1], 1, 1))
            made.then(plan_for(Add(), [*map(made.spec, terms)], (0,)).run, *terms, out)
        return made

    job(True, True)  # made now; the others are needed only for an unaligned view
    return lambda *given: job(*[not x.address % dnn.ALIGNMENT for x in given[:2]])(*given)


for _op in _ROLES:
    tried_kernel(_op, dtypes.REAL, _suits, _sample)(cudnn_convolution)
