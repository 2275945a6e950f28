"""Copies: between devices, into a concatenation, and through the host for ops with no kernel."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from minitensor.backends.cuda.elementwise import Fill
from minitensor.backends.layout import sliced
from minitensor.core.device_array import DeviceArray
from minitensor.core.devices import CPU, Device
from minitensor.core.op import Op
from minitensor.core.plan import plan_for
from minitensor.core.registry import Call, Kernel, Run, cuda_kernel, register
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.watching import users_frame
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.machinery.signatures import Region
from minitensor.ops.casting import Cast, Move
from minitensor.ops.joining import Concat


def assigner(target: Spec, source: Spec) -> Callable[[Any, Any], object]:
    """A function that writes one array, broadcast, over another."""
    run = plan_for(Fill(), [target, source], (0,)).run
    return lambda to, values: run(to, values, to)


def assign(job: Job, target: Region, source: Region) -> None:
    """The same, as a step of a job."""
    job.then(assigner(job.spec(target), job.spec(source)), target, source)


def _copier(op: Op, x: Spec) -> Callable[[Any], Any]:
    """A function that returns the result of a Cast or a Move."""
    return plan_for(op, [x]).compute


def _download(device: Device, target: Array, source: DeviceArray) -> None:
    if target.size:
        driver_of(device).download(target, source.address)
    driver_of(device).raise_faults()


@cuda_kernel(Move)
def transfer(call: Call) -> Run:
    (x,), (out,) = call.operands, call.results
    if out.device is CPU:
        return lambda source, target: _download(x.device, target, source)
    if x.device is CPU and x.ndim == 0:  # as a kernel's parameter, which is quicker than a copy
        write = assigner(out, x)
        return lambda source, target: write(target, source)
    to_host = np.asarray if x.device is CPU else _copier(Move(CPU), x)
    upload = driver_of(out.device).upload
    return lambda source, target: upload(target.address, to_host(source)) if out.size else None


@cuda_kernel(Concat)
def concat(call: Call) -> Run:
    op = cast("Concat", call.op)
    axis, job, start = op.axis, Job(op.with_axis(call)), 0
    for part in job.arrays[:-1]:
        assign(job, sliced(job.arrays[-1], axis, range(start, start + part.shape[axis])), part)
        start += part.shape[axis]
    return job


def through_host(call: Call) -> Run:
    """Copy the operands to the CPU, run the op there, and copy the results back."""
    downloads = [_copier(Cast(x.dtype) if x.device is CPU else Move(CPU), x) for x in call.operands]
    on_host = plan_for(call.op, [dense(x.shape, x.dtype) for x in call.operands])
    upload = driver_of(call.results[0].device).upload

    def run(*arrays: Any) -> None:
        _warn(call.op.name)
        operands = [download(x) for download, x in zip(downloads, arrays, strict=False)]
        results = [allocate() for allocate in on_host.allocators]
        on_host.run(*operands, *results)
        for target, result in zip(arrays[len(operands) :], results, strict=True):
            if np.size(result):
                upload(target.address, result)

    return run


@functools.cache
def _warn(name: str) -> None:
    message = f"{name} has no CUDA kernel, so it copies its operands to the host and waits"
    warnings.warn(message, RuntimeWarning, stacklevel=users_frame()[1])


register(
    Kernel("through_host", Op, through_host, "numpy", "cuda", suits=lambda call: not call.in_place)
)
