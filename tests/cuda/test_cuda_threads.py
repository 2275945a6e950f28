"""Launching a kernel, and what its threads can do together."""

import importlib.util
import os
from typing import Annotated

import numpy as np
import pytest
from support import assert_close

import minitensor as mt
from minitensor.core.registry import Call
from minitensor.machinery.cuda.intrinsics import Collective, atomic_add, shuffle, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.instructions import Access
from minitensor.machinery.signatures import Dense, Shared
from minitensor.ops.writing import Assign

Vector = Annotated[Dense, "n"]
CHECKED = Access.AS_NUMPY | Access.CHECKED

on_the_simulator = pytest.mark.skipif(
    os.environ.get("NUMBA_ENABLE_CUDASIM") != "1", reason="a GPU would not notice"
)


def job_of(kernel, blocks, threads, tensors, *numbers):
    job = Job(Call(Assign(), tensors[0].dtype, tuple(x._spec for x in tensors), ()))
    arrays = [x._replace(access=CHECKED) for x in job.arrays]
    return job.launch(kernel, (blocks, threads), *arrays, *numbers)


def launched(kernel, blocks, threads, arrays, *numbers):
    """The arrays after a launch. Running the kernel as Python must leave the same."""
    tensors, copies = [mt.tensor(x, device="cuda") for x in arrays], [x.copy() for x in arrays]
    job = job_of(kernel, blocks, threads, tensors, *numbers)
    job(*[x._data for x in tensors])
    if importlib.util.find_spec("greenlet"):  # which a machine with a GPU need not have
        job.in_python(*copies)
        for tensor, copy in zip(tensors, copies, strict=True):
            assert_close(tensor, copy, ulps=0)
    return [x.cpu().numpy() for x in tensors]


def add_up(block, thread, x: Vector, total: Annotated[Dense, 1], warps: Annotated[Shared, 2]):
    i = 64 * block + thread
    value = x[i] if i < len(x) else x[0] - x[0]
    for distance in (16, 8, 4, 2, 1):
        value += shuffle(value, thread ^ distance)
    warps[thread // 32] = value
    syncthreads()
    if thread == 0:
        atomic_add(total, 0, warps[0] + warps[-1])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_a_sum_by_shuffles_a_barrier_and_an_atomic(dtype):
    x = np.arange(150, dtype=dtype) * (2**33 if dtype != "float32" else 1)
    assert launched(add_up, 3, 64, [x, np.zeros(1, dtype)])[1] == x.sum()


def multiply_fragments(a, b, *c):
    """c (8×8) + a (8×4) @ b (4×8), from the registers of PTX's mma.m8n8k4."""
    d = np.stack(c).T.reshape(8, 8) + a.reshape(8, 4) @ b.reshape(8, 4).T
    return d.reshape(32, 2).T


mma = Collective(
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0,$1}, {$2}, {$3}, {$4,$5};",
    "d" * 4,
    "d" * 2,
    multiply_fragments,
)


def on_tensor_cores(
    block, lane, a: Annotated[Dense, 8, 4], b: Annotated[Dense, 4, 8], c: Annotated[Dense, 8, 8]
):
    i, k, j = lane // 4, lane % 4, 2 * (lane % 4)
    c[i, j], c[i, j + 1] = mma(a[i, k], b[k, i], c[i, j], c[i, j + 1])


def test_a_warp_multiplies_matrices_in_one_instruction():
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-9, 9, shape).astype(float) for shape in [(8, 4), (4, 8), (8, 8)])
    assert launched(on_tensor_cores, 1, 32, [a, b, c])[2].tolist() == (c + a @ b).tolist()


def shifted(block, thread, x: Vector, shift: int):
    value = x[thread + shift]
    syncthreads()
    x[thread] = value


def test_an_index_outside_an_array_is_a_fault_that_python_can_explain():
    assert launched(shifted, 1, 3, [np.arange(3.0)], -1)[0].tolist() == [2, 0, 1]
    x = mt.ones(3, dtype="float64", device="cuda")
    job = job_of(shifted, 1, 3, [x], 1)
    job(x._data)
    with pytest.raises(ArithmeticError, match="indexed outside an array"):
        mt.cuda.synchronize()
    pytest.importorskip("greenlet")
    with pytest.raises(IndexError) as caught:
        job.in_python(np.ones(3))
    assert "x[thread + shift]" in str(caught.traceback[-1].statement)


def returns_early(block, thread, x: Vector):
    if thread < len(x):
        syncthreads()


@on_the_simulator
@pytest.mark.parametrize("count", [5, 32])
def test_a_barrier_that_some_threads_miss_is_an_error(count):
    with pytest.raises(mt.DeviceError, match="only some threads reached"):
        launched(returns_early, 1, 64, [np.ones(count)])


def hoards(block, thread, x: Vector, room: Annotated[Shared, 128, 128]):
    room[0, 0] = x[0]


@pytest.mark.parametrize(
    ("kernel", "blocks", "threads", "limit"),
    [
        (returns_early, 2**31, 1, "2,147,483,647 blocks"),
        (returns_early, 1, 1025, "1,024 threads"),
        (hoards, 1, 1, "49,152 bytes of shared memory, not 65,536"),
    ],
)
def test_a_launch_that_no_gpu_allows_is_refused(kernel, blocks, threads, limit):
    with pytest.raises(ValueError, match=limit):
        job_of(kernel, blocks, threads, [mt.empty(1, device="cuda")])
