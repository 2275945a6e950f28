"""What only a real GPU can show, with PyTorch on that GPU as the peer. Warnings are errors, so a
trial that fails, or a graph that cannot be made, fails its check too."""

import gc
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from hardware import PEER, assert_near, needs_a_gpu, ours, output_of, size, stall, theirs, torch

import minitensor as mt
from minitensor import nn, optim
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.nn import functional as F

TF = torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

# Contexts, threads and processes


@needs_a_gpu
def test_the_libraries_are_found_with_no_pytorch_loaded():
    output_of("""
        x = mt.ones(1, 64, 64, 64, device="cuda")
        report = mt.explain(lambda: [x @ x, mt.nn.functional.conv2d(x, x)])
        assert [step.kernel for step in report.steps] == ["cublas_matmul", "cudnn_convolution"]
        assert [y.max().item() for y in report.result] == [64, 64**3]
    """)


@needs_a_gpu
def test_the_callers_context_stays_current():
    output_of("""
        import ctypes
        from minitensor.machinery.cuda import gpu
        cuda, own, now = gpu.open_library(), ctypes.c_void_p(), ctypes.c_void_p()
        x = mt.ones(4, device="cuda")
        assert cuda.cuCtxGetCurrent(ctypes.byref(now)) == 0 and not now
        twin = type("Only", (), {"__cuda_array_interface__": x.__cuda_array_interface__})
        assert mt.asarray(twin()).device == "cuda:0"  # which is asked with no context at all
        assert cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
        assert (x @ x).item() == 4
        assert cuda.cuCtxGetCurrent(ctypes.byref(now)) == 0 and now.value == own.value
    """)


def test_threads_share_the_device_and_a_graph():
    product = mt.compile(lambda x: ((x + 1) @ x).sum())

    def work(k):
        xs = (mt.full((33, 33), float(k), device="cuda") for _ in range(size(300, 8)))
        return {y.item() for x in xs for y in (((x + 1) @ x).sum(), product(x))}

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(1, 7))) == [{33**3 * k * (k + 1)} for k in range(1, 7)]


@needs_a_gpu
def test_forked_workers_load_on_the_host_and_are_refused_the_gpu():
    said = output_of("""
        w = mt.ones(3, device="cuda")
        def loader(row):
            return mt.data.DataLoader([row] * 8, 2, num_workers=2, multiprocessing_context="fork")
        assert sum((x.to("cuda") * w).sum().item() for x in loader(mt.ones(3))) == 24
        try:
            list(loader(w))
        except mt.DeviceError as error:
            print(error)
        assert w.tolist() == [1, 1, 1]
    """)
    assert "forked" in said


@needs_a_gpu
def test_numba_cuda_works_beside_us():
    output_of("""
        x = mt.zeros(64, device="cuda") + 1
        from minitensor.machinery.cuda.adapter import cuda
        @cuda.jit
        def double(a):
            a[cuda.grid(1)] *= 2
        double[1, 64](x)
        assert (x * 3).sum().item() == 384
        assert (mt.asarray(cuda.to_device(np.ones(5, "f"))) + 1).sum().item() == 10
    """)


# Streams and sharing


def their_streams():
    return torch.cuda.default_stream(), torch.cuda.Stream()


@needs_a_gpu
def test_a_dlpack_import_comes_after_the_producers_work():
    mt.ones(2**20, device="cuda").sum().item()  # which compiles
    for stream in their_streams():
        with torch.cuda.stream(stream):
            t = torch.zeros(2**20, device="cuda")
            stall(), t.fill_(1)
            x = mt.from_dlpack(t)
        assert x.sum().item() == 2**20


@needs_a_gpu
def test_an_export_is_ready_on_the_consumers_stream():
    torch.ones(2**20, device="cuda").sum().item()
    for stream in their_streams():
        x = mt.zeros(2**20, device="cuda")
        x += 1
        stall()
        x += 1
        with torch.cuda.stream(stream):
            assert torch.from_dlpack(x).sum().item() == 2**21


@needs_a_gpu
def test_shared_memory_stays_in_order_with_the_default_stream():
    x = mt.zeros(2**24, device="cuda")
    t = torch.as_tensor(x, device="cuda")
    for _ in range(20):
        x += 1
        stall(2), t.mul_(-1)
    assert (x.max().item(), x.min().item()) == (0, 0)


@needs_a_gpu
@pytest.mark.parametrize("kind", ["non-blocking", "per-thread"])
def test_an_array_interface_import_waits_for_the_named_stream(kind):
    cupy = pytest.importorskip("cupy")
    mt.ones(2**20, device="cuda").sum().item()
    source = "long long t = clock64(); while (clock64() - t < 400000000) {}"
    spin = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {source} }}', "spin")
    with cupy.cuda.Stream(non_blocking=True) if kind == "non-blocking" else cupy.cuda.Stream.ptds:
        a = cupy.zeros(2**20, "f")
        a += 0
        spin((1,), (1,), ())
        a += 1
        only = SimpleNamespace(__cuda_array_interface__=a.__cuda_array_interface__)
        assert mt.asarray(only).sum().item() == 2**20


@needs_a_gpu
@pytest.mark.parametrize("dtype", ["bool", "int64", "bfloat16", "complex64"])
def test_dlpack_both_ways_with_pytorch(dtype):
    t = torch.arange(24, device="cuda").reshape(4, 6).to(getattr(torch, dtype))
    for view in (t, t.T, t[1:, ::2], t[0, 0], t[:0], t[:1].expand(3, 6)):
        for enter in (mt.from_dlpack, mt.asarray):
            back = torch.from_dlpack(enter(view))
            assert (back.device, back.dtype) == (t.device, t.dtype)
            assert torch.equal(back, view)
            assert not view.numel() or back.data_ptr() == view.data_ptr()


@needs_a_gpu
def test_shared_memory_is_kept_and_then_released():
    gc.collect()
    before = torch.cuda.memory_allocated()
    x = mt.from_dlpack(torch.ones(2**22, device="cuda"))[5:]
    torch.zeros(2**22, device="cuda")
    assert x.sum().item() == 2**22 - 5
    del x
    gc.collect()
    assert torch.cuda.memory_allocated() == before
    t = torch.from_dlpack(mt.ones(2**22, device="cuda"))
    mt.zeros(2**22, device="cuda")
    assert t.sum().item() == 2**22


@needs_a_gpu
def test_cupy_and_jax_both_ways():
    cupy, jnp = pytest.importorskip("cupy"), pytest.importorskip("jax.numpy")
    x = mt.arange(12.0, device="cuda").reshape(3, 4)
    for view in (x, x.mT, x[1:, ::2], mt.flip(x), x > 3, x.astype("float16")):
        assert cupy.asarray(view).tolist() == view.tolist()
    assert mt.asarray(cupy.arange(3.0)[::-1]).tolist() == [2, 1, 0]
    with pytest.raises(BufferError, match="not aligned"):
        mt.from_dlpack(cupy.arange(9, dtype="f")[1:].view("c8"))
    for dtype in ("float32", "bfloat16"):
        assert (mt.from_dlpack(jnp.arange(3, dtype=dtype)) + 1).tolist() == [1, 2, 3]
        assert float(jnp.from_dlpack(x.astype(dtype)).sum()) == 66


@needs_a_gpu
def test_the_source_of_an_upload_may_be_written_at_once():
    t = torch.ones(2**24).pin_memory()
    stall(100)
    x = mt.from_dlpack(t).to("cuda")
    t.zero_()
    assert x.sum().item() == 2**24


# What only NVIDIA's compiler can get wrong: the simulator runs the CPU's build of a kernel

EDGES = [0.0, -0.0, 1e-42, 1e-20, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 3, 7, -7, 88.8, -104, 1e10]
EDGES += [16777216, -3e38, 3e38, math.inf, -math.inf, math.nan]
UNARY = "abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor log log1p log2"
UNARY += " log10 reciprocal round rsqrt sigmoid sign signbit sin sinh sqrt tan tanh trunc"
BINARY = (
    "atan2 copysign divide floor_divide hypot logaddexp maximum minimum nextafter pow remainder"
)


def assert_as_on_the_cpu(function, *arrays, ulps=8):
    expected = function(*map(mt.asarray, arrays)).numpy()
    found = function(*[mt.asarray(a).to("cuda") for a in arrays]).cpu().numpy()
    same = found == expected
    if expected.dtype.kind in "fc":
        info = np.finfo(expected.dtype)
        with np.errstate(all="ignore"):
            near = abs(found - expected) <= ulps * (
                info.eps * abs(expected) + info.smallest_subnormal
            )
        same |= (near & np.isfinite(expected)) | (np.isnan(found) & np.isnan(expected))
    if expected.dtype.kind == "f":
        same &= (expected != 0) | (found != 0) | (np.signbit(found) == np.signbit(expected))
    wrong = [[a[i].item() for a in (*arrays, found, expected)] for i in np.flatnonzero(~same)]
    assert not wrong, f"{len(wrong)} differ; the operands, the GPU's and the CPU's: {wrong[:6]}"


def all_pairs(x):
    return [a.ravel() for a in np.meshgrid(x, x)]


@pytest.mark.parametrize("name", f"{UNARY} {BINARY}".split())
def test_real_functions_at_the_edges(name):
    """The GPU's build uses libdevice, and may fuse any multiply and add."""
    for dtype in ("f4", "f8")[: size(2, 1)]:
        x = np.array(EDGES, dtype)
        assert_as_on_the_cpu(getattr(mt, name), *(all_pairs(x) if name in BINARY.split() else [x]))


@pytest.mark.parametrize(
    "name", ["abs", "sqrt", "exp", "log", "tanh", "acos", "sign", "reciprocal"]
)
def test_complex_functions_at_the_edges(name):
    parts = np.array([0.0, -0.0, 1e-30, 0.5, -1, 2, 30, 1e30, math.inf, math.nan], "f")
    z = np.empty(parts.size**2, "c8")
    z.real, z.imag = all_pairs(parts)
    assert_as_on_the_cpu(getattr(mt, name), z, ulps=32)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint64"])
def test_integer_edges(dtype):
    """To LLVM, division by 0, the least // -1, long shifts and casts of NaN are undefined."""
    info = np.iinfo(dtype)
    x = np.array([0, 1, 2, 7, 31, 32, 64, info.max, info.min] + [-1, -7] * (info.min < 0), dtype)
    for function in (mt.floor_divide, mt.remainder, mt.bitwise_left_shift, mt.bitwise_right_shift):
        assert_as_on_the_cpu(function, *all_pairs(x))
    assert_as_on_the_cpu(lambda y: y.astype(dtype), np.array(EDGES, "f"))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_arithmetic_is_pytorchs_bit_for_bit(dtype):
    bits = torch.arange(-(2**15), 2**15, size(1, 257), device=PEER).to(torch.int16)
    every = bits.view(getattr(torch, dtype))
    other = every[torch.randperm(len(every), device=PEER)]
    for function in (lambda a, b: a * b, lambda a, b: a + b, lambda a, b: a / b):
        found, expected = theirs(function(ours(every), ours(other))), function(every, other)
        assert ((found == expected) | (found.isnan() & expected.isnan())).all()


def test_random_numbers_are_the_cpus():
    def draws(device):
        mt.manual_seed(1)
        n = size(100_000, 300)
        exact = [mt.rand(n, device=device), mt.randint(0, 1000, (n,), device=device)]
        exact.append(F.dropout(mt.ones(n, device=device), 0.3))
        return [x.tolist() for x in exact], mt.randn(n, device=device).tolist()

    here, there = draws("cpu"), draws("cuda")
    assert here[0] == there[0]
    np.testing.assert_allclose(there[1], here[1], 1e-6, 1e-6)


def test_a_formula_that_raises_is_reported_and_the_device_goes_on():
    p = mt.full((size(2**22, 9),), 0.5, device="cuda")
    p[3] = 1.5
    with pytest.raises((ArithmeticError, ValueError)):
        F.binary_cross_entropy(p, mt.ones_like(p)).item()
    assert (p + 1)[0].item() == 1.5


@pytest.mark.parametrize("dtype", ["bool", "int8", "int32", "float16", "complex64"])
def test_scatter_add_under_contention(dtype):
    index, ones = mt.arange(size(2000, 20)) % 3, mt.ones(size(2000, 20), dtype=dtype)
    found = mt.scatter_add(mt.zeros(3, dtype=dtype).cuda(), 0, index.cuda(), ones.cuda())
    assert found.tolist() == mt.scatter_add(mt.zeros(3, dtype=dtype), 0, index, ones).tolist()


def test_the_last_of_repeated_writes_wins():
    n = size(2**22, 40)
    x, values = mt.zeros(4, dtype="int64", device="cuda"), mt.arange(n, device="cuda")
    x[values % 4] = values
    assert x.tolist() == list(range(n - 4, n))


B, S = size(48, 1), size(333, 5)
LAYERS = {
    "convolution": (lambda f, x, w: f.conv2d(x, w, padding=1), (B, 9, S, 53), (70, 9, 3, 3)),
    "wide": (lambda f, x, w: f.conv2d(x, w, padding=1), (B, 64, 14, 14), (64, 64, 3, 3)),
    "strided": (lambda f, x, w: f.conv2d(x, w, stride=2), (B, 9, S, 53), (8, 9, 3, 3)),
    "depthwise": (lambda f, x, w: f.conv2d(x, w, groups=8), (B, 8, S, 53), (8, 1, 3, 3)),
    "tiles": (lambda f, x, w: f.conv2d(x, w, padding="same"), (B, 9, S, 53), (70, 9, 2, 2)),
    "attention": (
        lambda f, q, k, v: f.scaled_dot_product_attention(q, k, v, is_causal=True),
        *[(B, size(16, 1), S, 64)] * 3,
    ),
    "layer_norm": (lambda f, x, w: f.layer_norm(x, (S,), w), (B * S, S), (S,)),
    "batch_norm": (
        lambda f, x, w: f.batch_norm(x, None, None, w, training=True), (B + 1, 3, S, S), (3,)
    ),
    "softmax": (lambda f, x: f.softmax(x, -1), (B * S, S)),
    "column sums": (lambda f, x: x.sum(0), (B * S, S)),
    "transpose": (lambda f, x: x.mT.contiguous(), (B * S, S)),
    "broadcast": (lambda f, x, y: x * y, (B * S, 336), (336,)),
}  # fmt: skip


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 5e-5), ("bfloat16", 3e-2)])
@pytest.mark.parametrize("name", LAYERS)
def test_layers_at_sizes_that_fill_the_device(name, dtype, tolerance):
    """Values and gradients against float64; and three times over, since a race would differ."""
    function, *shapes = LAYERS[name]
    torch.manual_seed(0)
    given = [torch.randn(shape, device=PEER).to(getattr(torch, dtype)) for shape in shapes]
    wide = [t.double().requires_grad_() for t in given]
    expected = function(TF, *wide)
    slope = torch.randn_like(expected).to(given[0].dtype)
    expected = [expected, *torch.autograd.grad(expected, wide, slope.double())]
    runs = []
    for _ in range(size(3, 1)):
        leaves = [ours(t).requires_grad_() for t in given]
        out = function(F, *leaves)
        runs.append([out, *mt.autograd.grad(out, leaves, ours(slope))])
    for wanted, first, *others in zip(expected, *runs, strict=True):
        assert_near(first, wanted, tolerance)
        assert all(torch.equal(theirs(first), theirs(x)) for x in others), "not the same each time"


@needs_a_gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_under_compute_sanitizer(tool):
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path="/usr/local/cuda/bin"
    )
    if sanitizer is None:
        pytest.skip("compute-sanitizer is not installed")
    code = """
        from minitensor.nn import functional as F
        shapes = (3, 5, 19, 17), (70, 5, 2, 2), (2, 2, 70, 64)
        x, w, q = params = [mt.nn.Parameter(mt.randn(*shape).cuda()) for shape in shapes]
        y = F.batch_norm(F.conv2d(x, w, padding="same"), None, None, training=True)
        z = F.layer_norm(F.scaled_dot_product_attention(q, q, q, is_causal=True), (64,))
        half = F.scaled_dot_product_attention(*[q.astype("bfloat16")] * 3, is_causal=True)
        (F.max_pool2d(y, 2).sum() + F.log_softmax(z, -1).mean() + half.sum()).backward()
        mt.optim.Lamb(params).step()
        mt.cuda.synchronize()
    """
    output_of(code)  # which compiles, at full speed
    # We check each call's status, and NVIDIA's libraries make some that are meant to fail.
    options = "--error-exitcode", "9", "--print-limit", "3", "--report-api-errors", "no"
    output_of(code, sanitizer, "--tool", tool, *options)


def test_many_axes_fit_the_space_for_parameters():
    t = torch.arange(2.0 ** size(18, 5), device=PEER).reshape([2] * size(18, 5))
    order, x = list(range(t.ndim))[::-1], ours(t)
    assert_near(mt.permute_dims(x, order) + x, t.permute(order) + t, 0)


# cuBLAS, cuDNN and graphs


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "complex64", "complex128"])
def test_cublas_with_odd_addresses_steps_and_layouts(dtype):
    kind, n = getattr(torch, dtype), size(64, 4)
    t = torch.randn(3, n + 3, n + 3, device=PEER, dtype=kind)
    x, wide = ours(t), t.to(torch.complex128 if kind.is_complex else torch.float64)
    tolerance = {"float16": 1e-3, "bfloat16": 8e-3, "complex128": 1e-13}.get(dtype, 1e-5)
    for product in (
        lambda a: a[:, 1 : n + 1, 2 : n + 2] @ a[:, :n, 1 : n + 1],
        lambda a: a[:, :n, 1 : n + 1].mT @ a[1, 1 : n + 1, :n].mT,
        lambda a: a[0, :1, 1:] @ a[:, 1:, :],
        lambda a: a[:, :, :1] @ a[:, :1, :],
    ):
        assert_near(product(x), product(wide), tolerance)


def test_cublas_with_more_matrices_than_a_grid_holds_and_nan_in_old_memory():
    t = torch.randn(size(70_001, 3), 3, 3, device=PEER)
    x = ours(t)
    mt.full(t.shape, math.nan, device="cuda")  # the result gets this block
    assert_near(x @ x, t.double() @ t.double(), 1e-6)


@pytest.mark.parametrize("op", ["matmul", "convolution"])
def test_tf32_is_used_only_when_it_is_allowed(op):
    t = torch.randn(size(64, 2), 64, 32, 32, device=PEER)

    def function(f, x):
        return x.flatten(1) @ x.flatten(1).mT if op == "matmul" else f.conv2d(x, x[..., :1, :1])

    exact = function(F, ours(t))
    assert_near(exact, function(TF, t.double()), 1e-5)
    try:
        mt.cuda.allow_tf32(**{op: True})
        rounded = function(F, ours(t))
    finally:
        mt.cuda.allow_tf32(**{op: False})
    assert_near(rounded, theirs(exact), 3e-3)
    assert not torch.equal(theirs(rounded), theirs(exact))


def test_no_partial_sum_is_kept_in_half_precision():
    ones = torch.ones(2, 2**18, device=PEER, dtype=torch.float16)
    signs = torch.cat([ones[:, : 2**17], -ones[:, : 2**17]], 1).T * 64
    assert (ours(ones) @ ours(signs)).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("dtype", [None, mt.float16])
def test_a_step_with_both_libraries_is_one_graph_that_follows_the_eager_step(dtype, monkeypatch):
    def losses(wrap):
        mt.manual_seed(0)
        layers = nn.Conv2d(8, 16, 3), nn.ReLU(), nn.Dropout(0.1), nn.Flatten(), nn.Linear(64, 4)
        model = nn.Sequential(*layers).cuda()
        optimizer, scaler = (
            optim.SGD(model.parameters(), 0.05),
            optim.GradScaler(enabled=bool(dtype)),
        )
        schedule = optim.lr_scheduler.ExponentialLR(optimizer, 0.9)

        @wrap
        def step(x, y):
            optimizer.zero_grad()
            with mt.autocast("cuda", mt.float16, enabled=bool(dtype)):
                loss = F.cross_entropy(model(x), y)
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            return loss

        batches = [(mt.randn(8, 8, 4, 4).cuda(), mt.randint(0, 4, 8).cuda()) for _ in range(12)]
        found = [step(*batch) for batch in batches[:-1]]
        calls.clear()
        return [x.item() for x in [*found, step(*batches[-1])]]

    driver, calls = driver_of(mt.Device("cuda")), []
    call = driver.call
    monkeypatch.setattr(
        driver, "call", lambda name, *rest: (calls.append(name), call(name, *rest))[1]
    )
    expected = losses(lambda step: step)
    np.testing.assert_allclose(losses(mt.compile(strict=True)), expected, 1e-2 if dtype else 1e-4)
    assert [name for name in calls if "Launch" in name] == ["cuGraphLaunch"]
