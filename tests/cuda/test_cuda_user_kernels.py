"""`extend.kernel` on CUDA."""

import inspect
from typing import Annotated

import numpy as np
import pytest

import minitensor as mt
from minitensor import extend
from minitensor.extend import Input, Output, Shared, syncthreads

Rows, PerRow = Annotated[Input, "m", "n"], Annotated[Output, "m"]


@extend.kernel(gradient=lambda grad, out, x: grad[:, None].broadcast_to(x.shape))
def row_sums(row: int, x: Rows, out: PerRow, n: int):
    for j in range(n):
        out[row] += x[row, j]


@row_sums.kernel(device="cuda", threads=64)
def row_sums_by_block(row: int, thread: int, x: Rows, out: PerRow, sums: Annotated[Shared, 64]):
    sums[thread] = 0
    for j in range(thread, x.shape[1], 64):
        sums[thread] += x[row, j]
    half = 32
    while half:
        syncthreads()
        if thread < half:
            sums[thread] += sums[thread + half]
        half //= 2
    if thread == 0:
        extend.atomic_add(out, row, sums[0])


def test_one_op_on_both_devices():
    x = mt.randint(0, 9, (200, 3)).to("float32").T
    on_gpu = x.to("cuda").requires_grad_()
    report = mt.explain(row_sums, on_gpu)
    assert report.result.tolist() == row_sums(x).tolist() == x.numpy().sum(1).tolist()
    assert (report.steps[-1].backend, report.steps[-1].kernel) == ("cuda", "row_sums_by_block")
    assert "sums[thread] += sums[thread + half]" in report.steps[-1].source()
    report.result.sum().backward()
    assert on_gpu.grad.tolist() == np.ones((3, 200)).tolist()

    compiled = mt.compile(lambda x: row_sums(x + 1), strict=True)
    for k in range(3):
        assert compiled(mt.full((2, 5), float(k), device="cuda")).tolist() == [5 * k + 5] * 2


def test_a_bad_index_is_raised_at_its_line():
    def shifted(block: int, thread: int, x: Annotated[Input, "m"], out: PerRow):
        out[thread] = extend.shuffle(x[thread], thread + 1)

    op = extend.kernel(device="cuda", items=1, threads=32)(shifted)
    assert op(mt.arange(32.0, device="cuda")).tolist() == [*range(1, 32), 0]
    pytest.importorskip("greenlet")  # on which the failing thread runs again, as Python
    with pytest.raises(IndexError, match="index 31 is out of bounds") as caught:
        op(mt.arange(31.0, device="cuda"))
    assert caught.traceback[-1].lineno == inspect.getsourcelines(shifted)[1]
    with pytest.raises(mt.DeviceError, match="no kernel for cpu"):
        op(mt.arange(32.0))
