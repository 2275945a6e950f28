"""Turning a kernel's report of a bad value into the error that its op describes."""

from __future__ import annotations

from minitensor.core.registry import Call, Run
from minitensor.core.spec import Array
from minitensor.machinery.cpu.pool import KernelFault


def explained(call: Call, run: Run) -> Run:
    """`run`, raising the op's own error for a fault if the op has one."""
    if call.op.fault is None:
        return run

    def checked(*arrays: Array) -> None:
        try:
            run(*arrays)
        except KernelFault:
            raise call.op.fault(*arrays[: len(call.operands)]) from None

    vars(checked)["__wrapped__"] = run
    return checked
