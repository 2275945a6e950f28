"""What only the stand-in can show: the PTX, and the calls to NVIDIA's libraries."""

import ctypes
import inspect
import itertools
import re

import numpy as np
import pytest
import stand_in
from cuda import pathfinder
from cuda_primitives import CALLS, EVERY_KERNEL
from cuda_table import CASES, on_cuda, swept
from op_checks import operands
from support import FLOATING, assert_close, sample
from test_optim import OPTIMIZERS

import minitensor as mt
from minitensor.core import plan, registry
from minitensor.extend.kernels import _UserOp
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, gpu
from minitensor.machinery.cuda.runtime import driver_of

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")

# Sums accumulate in float64 by design, and ldexp and frexp scale in it. libdevice's own sine,
# cosine and tangent use it to reduce huge arguments.
USE_FLOAT64 = [
    "sum",
    "mean",
    "prod",
    "mean_square",
    "norm",
    "layer_norm",
    "channel_norm",
    "cumulative_sum",
    "cumulative_prod",
    "logcumsumexp",
    "ldexp",
    "frexp",
    "sin",
    "cos",
    "tan",
]


@pytest.fixture
def launched():
    stand_in.launched.clear()
    return stand_in.launched


def run_row(name, dtype):
    row = on_cuda(name, dtype)[0]
    shapes, call = next((c for c in row.cases if all(np.prod(s) > 1 for s in c[0])), row.cases[0])
    return mt.explain(
        call, row.function, *[mt.tensor(x, device="cuda") for x in operands(row, shapes, dtype)]
    )


@pytest.mark.parametrize(("name", "dtype"), swept(but=lambda name, dtype: dtype == "float32"))
def test_each_kernel_assembles_with_no_spills_or_stray_float64(name, dtype, launched):
    steps = run_row(name, dtype).steps  # the stand-in has checked for spills as it loaded each
    if dtype not in ("float32", "float16", "bfloat16"):
        return
    asked_for = {
        s.op for s in steps if re.search("float64|complex128", " ".join(s.operands + s.results))
    }
    if any("float64" in text for step in steps for text in step.transforms):
        asked_for.add("astype")
    if "concat" in asked_for:
        asked_for.add("assign")  # the kernel that copies its parts
    stray = {kernel.program.name for kernel in launched if ".f64" in kernel.ptx}
    assert stray <= {*USE_FLOAT64, *asked_for}


def run_primitive(name, dtype):
    function, shapes = CALLS[name]
    tensors = [mt.rand(shape, dtype=dtype, device="cuda", requires_grad=True) for shape in shapes]
    return mt.explain(lambda: (out := function(*tensors)[0]).backward(out.detach()))


@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_primitives_stay_in_registers_and_in_float32(name, launched):
    assert {step.backend for step in run_primitive(name, "float32").steps} == {"cuda"}
    for kernel in launched:
        assert ".f64" not in kernel.ptx or kernel.program.name in USE_FLOAT64, kernel.program.name
        assert " 0 bytes stack frame" in kernel.report, kernel.program.name
        if "slabs" in inspect.signature(kernel.program.kernel).parameters:
            # Tiles should reach shared memory directly, and in runs.
            assert "ld.shared.v4" in kernel.ptx
            assert not re.search(r"\b(ld|st)\.(v\d\.)?[ufb]\d", kernel.ptx)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_updates_stay_in_registers_and_in_float32(name, launched):
    p = mt.ones(64, device="cuda", requires_grad=True)
    p.grad = mt.rand(64, device="cuda")
    OPTIMIZERS[name]([p]).step()
    assert len(launched) >= 3
    for kernel in launched:
        assert ".f64" not in kernel.ptx or kernel.program.name == "norm", kernel.program.name
        assert " 0 bytes stack frame" in kernel.report, kernel.program.name


@pytest.mark.parametrize("dtype", ["int16", "bfloat16", "float32", "float64"])
def test_contiguous_loops_move_sixteen_bytes_at_a_time(dtype, launched):
    x = mt.ones(64, dtype=dtype, device="cuda")
    x - x
    for access, count in (("ld", 2), ("st", 1)):
        assert (
            len(re.findall(rf"{access}\.global[.\w]*\.(?:v4\.\w32|v2\.\w64)", launched[-1].ptx))
            >= count
        )


def test_no_registered_kernel_is_left_out():
    used = {
        step.kernel
        for name, dtype in CASES
        if dtype == "float32"
        for step in run_row(name, dtype).steps
    }
    used |= {step.kernel for step in run_row("matmul", "int16").steps}
    used |= {step.kernel for name in EVERY_KERNEL for step in run_primitive(name, "float32").steps}
    logits = mt.ones(2, 3, requires_grad=True)
    loss = mt.nn.functional.cross_entropy(logits.cuda(), mt.tensor([0, 1], device="cuda"))
    used |= {step.kernel for step in mt.explain(loss.backward).steps}
    ours = [family for op, family in registry.kernels.items() if not issubclass(op, _UserOp)]
    registered = {k.name for family in ours for k in family if k.device == "cuda"}
    assert registered <= used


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
