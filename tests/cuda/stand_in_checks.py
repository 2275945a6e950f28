"""What only the stand-in can show of the kernels: their PTX, and how it assembles."""

import inspect
import re

import numpy as np
import pytest
import stand_in
from cuda_primitives import CALLS, EVERY_KERNEL
from cuda_table import CASES, on_cuda, swept
from op_checks import operands
from test_optim import OPTIMIZERS

import minitensor as mt
from minitensor.core import registry
from minitensor.extend.kernels import _UserOp
from minitensor.machinery.cuda import adapter
from minitensor.nn import functional as F

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")

# Sums accumulate in float64 by design, ldexp and frexp scale in it, and arange counts in it.
# libdevice's own sine, cosine and tangent, which polar calls too, use it to reduce huge arguments.
USE_FLOAT64 = [
    "sum",
    "nansum",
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
    "arange",
    "sin",
    "cos",
    "tan",
    "polar",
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


@pytest.mark.parametrize(
    "name", ["layer norm", "batch norm", "softmax", "sum", "cumulative_sum", "cross_entropy"]
)
def test_teams_shuffle_and_read_sixteen_bytes_at_a_time(name, launched):
    if name in CALLS:
        run_primitive(name, "float32")
    elif name == "cross_entropy":
        x = mt.ones(2, 40, dtype="bfloat16", device="cuda", requires_grad=True)
        F.cross_entropy(x, mt.ones(2, dtype="int64", device="cuda")).backward()
    else:
        getattr(mt, name)(mt.ones(40, dtype="bfloat16", device="cuda"))
    mt.cuda.synchronize()
    kernels = [k for k in launched if "packs" in inspect.signature(k.program.kernel).parameters]
    assert kernels
    for kernel in kernels:
        assert "ld.global.v4" in kernel.ptx
        assert "shfl.sync" in kernel.ptx
        assert " 0 bytes stack frame" in kernel.report


def test_a_shuffle_is_the_instruction_that_nvidias_own_compiles_to(launched):
    def theirs(x):
        x[0] = adapter.cuda.shfl_sync(0xFFFFFFFF, x[0], x[1])

    def shuffles(ptx):
        """The operands after the value and the lane: the width, and the mask of lanes."""
        found = re.findall(r"shfl\.sync\.idx\.b32\s+[^,]+,[^,]+,[^,]+, (\S+), (\S+);", ptx)
        constants = dict(re.findall(r"mov\.[ub]32\s+(%r\d+), (-?\d+);", ptx))
        return {tuple(constants.get(x, x) for x in pair) for pair in found}

    mt.ones(40, device="cuda").sum().item()
    with adapter._compiling_for((9, 0), True):
        expected = shuffles(adapter.cuda.compile_ptx(theirs, "void(int32[::1])", cc=(9, 0))[0])
    assert len(expected) == 1
    assert shuffles("".join(kernel.ptx for kernel in launched)) == expected


def test_binary_cross_entropy_needs_no_atomics(launched):
    x = mt.rand(40, device="cuda")
    F.binary_cross_entropy(x, x).item()
    assert "binary_cross_entropy" in {kernel.program.name for kernel in launched}
    assert not any(re.search(r"\b(atom|red)\.", kernel.ptx) for kernel in launched)


def run_flash():
    x = mt.rand(1, 3, 64, dtype="bfloat16", device="cuda", requires_grad=True)
    return mt.explain(lambda: F.scaled_dot_product_attention(x, x, x).backward(x.detach()))


def test_flash_attention_stays_in_registers(launched):
    run_flash()
    mt.cuda.synchronize()
    kernels = {k.program.kernel.__name__: k for k in launched if "mma.sync" in k.ptx}
    assert set(kernels) == {"attend", "query_grad", "key_grads"}
    for kernel in kernels.values():
        assert " 0 bytes stack frame" in kernel.report
        assert ".f64" not in kernel.ptx


def test_no_registered_kernel_is_left_out():
    used = {
        step.kernel
        for name, dtype in CASES
        if dtype == "float32"
        for step in run_row(name, dtype).steps
    }
    used |= {step.kernel for step in [*run_row("matmul", "int16").steps, *run_flash().steps]}
    used |= {step.kernel for name in EVERY_KERNEL for step in run_primitive(name, "float32").steps}
    logits = mt.ones(2, 3, requires_grad=True)
    loss = F.cross_entropy(logits.cuda(), mt.tensor([0, 1], device="cuda"))
    used |= {step.kernel for step in mt.explain(loss.backward).steps}
    resized = F.interpolate(logits.cuda()[None], 5, mode="linear")
    used |= {step.kernel for step in mt.explain(resized.sum().backward).steps}
    ours = [family for op, family in registry.kernels.items() if not issubclass(op, _UserOp)]
    elsewhere = "convolution", "cudnn", "updates", "transposing"  # see library_checks.py
    registered = {
        k.name
        for family in ours
        for k in family
        if k.device == "cuda" and not k.build.__module__.endswith(elsewhere)
    }
    assert registered <= used
