"""What only the stand-ins can show: the calls to NVIDIA's libraries."""

import ctypes
import itertools
import re

import numpy as np
import pytest
import stand_in
from cuda import pathfinder
from support import FLOATING, assert_close, sample

import minitensor as mt
from minitensor.core import plan
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, gpu
from minitensor.machinery.cuda.runtime import driver_of


def test_the_drivers_prototypes_and_constants_match_its_header():
    header = re.sub(r"/\*.*?\*/", "", (stand_in.TOOLKIT / "include/cuda.h").read_text(), flags=re.S)
    for name, types in gpu.PROTOTYPES.items():
        plain = name.removesuffix("_v2")
        renamed = re.search(rf"#define {plain}\s+(?:__CUDA_API_PT\w+\()?(\w+)", header)
        assert name == (renamed[1] if renamed else plain)
        declared = re.search(rf"CUresult CUDAAPI {plain}\((.*?)\);", header, re.S)[1]
        wide = r"\*|size_t|CUdeviceptr|CUcontext|CUstream|CUmodule|CUfunction"
        sizes = [8 if re.search(wide, x) else 4 for x in declared.split(",") if x != "void"]
        assert [ctypes.sizeof(t) for t in types] == sizes, name
    header += (stand_in.TOOLKIT / "include/library_types.h").read_text()
    constants = {
        k: v for k, v in {**vars(gpu), **vars(blas)}.items() if k.startswith(("CU_", "CUDA_"))
    }
    for name, value in constants.items():
        assert int(re.search(rf"\b{name}\s*=\s*(\d+)", header)[1]) == value


# Each makes a stack of (rows, columns) matrices from a larger one.
STACKS = {
    "plain": lambda x, r, c: x[:2, :r, :c].contiguous(),
    "padded": lambda x, r, c: x[1:3, 1 : r + 1, 2 : c + 2],
    "transposed": lambda x, r, c: x[:2, :c, :r].mT,
    "one matrix": lambda x, r, c: x[0, :r, :c],
    "stretched row": lambda x, r, c: x[0, :1, :c].broadcast_to((r, c)),
    "reversed": lambda x, r, c: x[2:0:-1, :r, :c][:, ::-1],
    "spaced": lambda x, r, c: x[:2, : 2 * r : 2, : 2 * c : 2],
    "two batch axes": lambda x, r, c: x[:3, None, :r, :c],
}


@pytest.mark.parametrize(("m", "k", "n"), [(2, 3, 5), (1, 3, 4), (4, 3, 1), (3, 1, 2), (3, 3, 3)])
def test_cublas_arguments(m, k, n):
    """The three sizes differ, and no matrix is symmetric, so any swap gives a wrong answer."""
    source = mt.asarray(sample(np.random.default_rng(0), (4, 11, 12), "float32"))
    source.cuda() @ source.cuda().mT  # the trial
    for left, right in itertools.product(STACKS.values(), repeat=2):
        stand_in.calls.clear()
        product = left(source.cuda(), m, k) @ right(source.cuda(), k, n)
        assert stand_in.calls.count("cublasGemmStridedBatchedEx") == 1
        assert_close(product, left(source, m, k).numpy() @ right(source, k, n).numpy(), scale=20)


@pytest.mark.parametrize("dtype", FLOATING)
def test_cublas_types_and_bias_and_its_absence(dtype, monkeypatch):
    arrays = [sample(np.random.default_rng(0), shape, dtype) for shape in [(2, 4, 3), (5, 3), (5,)]]
    expected, tensors = (
        mt.nn.functional.linear(*arrays),
        [mt.tensor(x, device="cuda") for x in arrays],
    )
    for kernel in ("cublas_matmul", "tiled_matmul"):
        report = mt.explain(mt.nn.functional.linear, *tensors)
        assert [step.kernel for step in report.steps] == [kernel]
        assert_close(report.result, expected.numpy(), ulps=1, scale=20)
        monkeypatch.setitem(vars(driver_of(mt.Device("cuda"))), "blas", None)
        plan.plans.clear()


def test_empty_products_do_not_reach_cublas():
    stand_in.calls.clear()
    for left, right in [((2, 0), (0, 3)), ((0, 2), (2, 3)), ((0, 2, 2), (2, 3))]:
        product = mt.ones(left, device="cuda") @ mt.ones(right, device="cuda")
        assert_close(product, np.ones(left) @ np.ones(right))
    assert "cublasGemmStridedBatchedEx" not in stand_in.calls


def test_a_gpu_older_than_turing_is_refused(monkeypatch):
    monkeypatch.setitem(stand_in.ATTRIBUTES, gpu.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7)
    assert not mt.cuda.is_available()
    for connect in (lambda: mt.ones(1, device="cuda:7"), lambda: gpu.Gpu(0)):
        with pytest.raises(mt.DeviceError, match=r"is an sm_70.*needs sm_75"):
            connect()


@pytest.mark.parametrize("missing", ["nvrtc", "nvvm"])
def test_a_missing_part_of_the_compiler_is_named(missing, monkeypatch):
    def load(name):
        if name == missing:
            raise pathfinder.DynamicLibNotFoundError(name)

    monkeypatch.setattr(pathfinder, "load_nvidia_dynamic_lib", load)
    monkeypatch.setattr(cache, "read", lambda key: None)
    assert not mt.cuda.is_available()
    (step,) = mt.explain(mt.negative, mt.ones(1)).steps
    for use in (lambda: mt.ones(1, device="cuda:7"), lambda: step.assembly("cuda")):
        with pytest.raises(mt.DeviceError, match=rf'{missing.upper()} library.*"\.\[cuda\]"'):
            use()
    monkeypatch.undo()
