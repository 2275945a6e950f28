"""What only the stand-ins can show: the calls to NVIDIA's libraries, and their order."""

import ctypes
import gc
import itertools
import os
import re
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import stand_in
import stand_in_driver
import stand_in_libraries
from cuda import pathfinder
from support import FLOATING, assert_close, sample

import minitensor as mt
from minitensor.core import plan
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, dnn, gpu, library, runtime, staging, trials
from minitensor.nn import functional as F
from minitensor.ops.convolution import Geometry

HEADERS = {
    gpu: ["cu13/include/cuda.h"],
    blas: ["cu13/include/cublas_api.h", "cu13/include/library_types.h"],
    dnn: [f"cudnn/include/cudnn_{part}.h" for part in ("graph", "ops", "cnn")],
}
# The types that take 8 bytes, as pointers do. The rest are `int`s and enums.
WIDE = r"\*|size_t|long long|CU(deviceptr|context|stream|module|function|event|graph|graphExec)\b"
WIDE += r"|(Handle|Descriptor|Stream)_t"


def header_of(module):
    text = "".join((stand_in.TOOLKIT.parent / path).read_text() for path in HEADERS[module])
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


@pytest.mark.parametrize("module", HEADERS, ids=lambda module: module.__name__)
def test_prototypes_and_constants_match_the_headers(module):
    header = header_of(module)
    for name, types in module.PROTOTYPES.items():
        # cuda.h declares a plain name, and renames it to the version that it exports.
        renaming = rf"#define (cu\w+)\s+(?:__CUDA_API_PT\w+\()?{name}\b"
        plain = found[1] if (found := re.search(renaming, header)) else name
        assert plain != name or not re.search(rf"#define {name}\s+\S*{name}_v", header), name
        declared = re.search(rf"(?:CUDAAPI|WINAPI)\s+{plain}\s*\((.*?)\);", header, re.S)[1].split(
            ","
        )
        sizes = [8 if re.search(WIDE, x) else 4 for x in declared]
        assert [ctypes.sizeof(kind) for kind in types] == sizes, name
        for kind, text in zip(types, declared, strict=True):
            if issubclass(kind, ctypes._Pointer):  # which the library writes through
                pointee = 8 if re.search(WIDE, text.replace("*", "", 1)) else 4
                assert "*" in text, name
                assert kind._type_ in (dnn.Choice, ctypes.c_char_p) or (
                    ctypes.sizeof(kind._type_) == pointee
                ), name
    constants = {k: x for k, x in vars(module).items() if re.match("CU(DA|BLAS|DNN)?_", k)}
    assert len(constants) >= 10
    for name, value in constants.items():
        assert int(re.search(rf"\b{name}\s*=\s*(-?\w+)", header)[1], 0) == value, name


@pytest.mark.parametrize("kind", [blas.Cublas, dnn.Cudnn])
def test_the_real_libraries_are_found_and_have_what_we_call(kind):
    found = stand_in.find_real(kind.name.lower())
    assert [name for name in kind.prototypes if not hasattr(found, name)] == []


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("dtype", dnn.DATA_TYPES)
def test_the_real_cudnn_reads_our_descriptors_as_we_mean_them(dtype, channels_last, monkeypatch):
    """They lie on the host, and need no GPU. No two numbers are alike, so any swap shows."""
    real = stand_in.find_real("cudnn")
    functions = library.declared(real, dnn.PROTOTYPES)
    host = SimpleNamespace(
        functions=functions, call=lambda name, *rest: library.check(name, functions[name](*rest))
    )
    shapes, geometry = [(7, 12, 41, 37), (10, 6, 4, 3), (7, 10, 13, 21)], [(3, 2), (1, 5), (2, 3)]
    problem = dnn.Problem("Forward", dtype, *shapes, Geometry(*geometry, 2), False)
    monkeypatch.setattr(dnn.Convolver, "_methods", lambda self: [])
    made = dnn.Convolver(host, problem, channels_last)

    def got(name, count, *descriptors):
        results = [ctypes.c_int() for _ in range(count)]
        assert not getattr(real, f"cudnnGet{name}")(*descriptors, *map(ctypes.byref, results))
        return tuple(x.value for x in results)

    (x, w, _), kind = made._described, dnn.DATA_TYPES[dtype]
    steps = (1, 37 * 12, 12) if channels_last else (41 * 37, 37, 1)
    assert got("Tensor4dDescriptor", 9, x) == (kind, *shapes[0], 12 * 41 * 37, *steps)
    assert got("Filter4dDescriptor", 6, w) == (kind, channels_last, *shapes[1])
    assert got("Convolution2dForwardOutputDim", 4, made._sweep, x, w) == shapes[2]


@pytest.mark.parametrize("direction", ["Fwd", "BwdData", "BwdFilter"])
def test_cudnns_estimates_have_the_headers_fields(direction):
    body = re.search(rf"cudnnConvolution{direction}AlgoPerfStruct {{(.*?)}}", header_of(dnn), re.S)
    kinds = {"float": ctypes.c_float, "size_t": ctypes.c_size_t}
    fields = [
        (
            name,
            kinds.get(kind, ctypes.c_int) * int(count) if count else kinds.get(kind, ctypes.c_int),
        )
        for kind, name, count in re.findall(r"(\w+) (\w+)(?:\[(\d)\])?;", body[1])
    ]
    assert list(dnn.Choice._fields_) == fields


def cuda(name, *arguments):
    """Call the driver as another library would. One that creates something returns it."""
    stand_in_driver.contexts().append(1)
    try:
        return (gpu._result if name.endswith("Create") else gpu.call)(name, *arguments)
    finally:
        stand_in_driver.contexts().pop()


# Contexts, streams and memory


@pytest.mark.parametrize("theirs", [[], [2], [99]])
def test_the_callers_context_stays_current(theirs, monkeypatch):
    monkeypatch.setitem(vars(stand_in_driver._thread), "contexts", theirs.copy())
    x = mt.ones(2, 2, device="cuda")
    assert (x @ x).tolist() == [[2, 2], [2, 2]]
    assert stand_in_driver.contexts() == theirs


def test_an_upload_does_not_wait_and_its_source_is_free_at_once(monkeypatch):
    monkeypatch.setattr(staging, "PAGE", 1024)
    monkeypatch.setattr(staging, "MOST_PAGES", 8)
    with stand_in.anew():
        source, copies = mt.arange(300.0), []
        stand_in.waits.clear()
        for _ in range(20):
            assert not stand_in.waits or len(copies) > 5  # when all the pages are on their way
            copies.append(source.cuda())
            source.numpy()[:] += 1
        assert set(stand_in.waits) == {"cuEventSynchronize"}
        assert [x.tolist() for x in copies] == [list(range(i, i + 300)) for i in range(20)]
        stand_in.calls.clear(), stand_in.waits.clear()
        assert [source.cuda() for _ in range(5)]
        assert not stand_in.waits
        assert "cuMemHostAlloc" not in stand_in.calls


def on_their_stream(stream, x, values=None):
    """Queue a read of a vector, or a write, and return a function that waits for it."""
    address = x._data.address
    memory = np.frombuffer((ctypes.c_float * x.size).from_address(address), np.float32)
    seen = np.zeros_like(memory)
    run = (
        (lambda: np.copyto(seen, memory)) if values is None else (lambda: np.copyto(memory, values))
    )
    stand_in_driver.stream_of(stream, 1).add(run)
    return lambda: (cuda("cuStreamSynchronize", stream), seen.tolist())[1]


@pytest.fixture(params=["legacy", "blocking", "non-blocking"])
def stream(request):
    mt.cuda.synchronize()
    flags = {"blocking": 0, "non-blocking": 1}.get(request.param)
    return 1 if flags is None else cuda("cuStreamCreate", flags)


def test_an_export_is_ready_on_the_consumers_stream(stream):
    x = mt.ones(4, device="cuda") + 1
    stand_in.waits.clear()
    x.__dlpack__(stream=stream)
    assert not stand_in.waits
    assert on_their_stream(stream, x)() == [2] * 4
    x += 1
    cuda("cuStreamSynchronize", x.__cuda_array_interface__["stream"])
    assert on_their_stream(stream, x)() == [3] * 4


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_an_import_comes_after_the_producers_work(protocol, stream):
    x = mt.zeros(4, device="cuda")
    described = x.__cuda_array_interface__ | {"stream": stream}
    mt.cuda.synchronize()
    on_their_stream(stream, x, 5)

    def export(*, stream=None, theirs=stream, **options):
        cuda("cuEventRecord", event := cuda("cuEventCreate", 0), theirs)
        cuda("cuStreamWaitEvent", stream, event, 0)
        return x.__dlpack__(stream=-1, max_version=(1, 0))

    if protocol == "dlpack":
        twin = mt.from_dlpack(SimpleNamespace(__dlpack__=export, __dlpack_device__=lambda: (2, 0)))
    else:
        twin = mt.asarray(SimpleNamespace(__cuda_array_interface__=described))
    assert twin.tolist() == [5] * 4


def test_an_imported_array_opens_only_its_own_gpu():
    x = mt.ones(3, device="cuda:1")
    described = SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__)
    with stand_in.anew():
        twin = mt.asarray(described)
        assert (twin.device, twin.tolist()) == ("cuda:1", [1, 1, 1])
        assert list(runtime._drivers) == ["cuda:1"]


@pytest.mark.parametrize("use", [mt.negative, lambda x: x @ x, lambda x: F.conv2d(x, x)])
def test_idle_blocks_make_room_for_a_module_or_a_library(use, monkeypatch):
    with stand_in.anew():
        x, results = mt.ones(1, 1, 2, 2).cuda(), mt.empty(4, device="cuda")
        idle = mt.empty(2 * blas.WORKSPACE, dtype="uint8", device="cuda")
        mt.cuda.synchronize(), runtime.driver_of(x.device).record
        full = stand_in_driver.memory.capacity - stand_in_driver.room()
        monkeypatch.setattr(stand_in_driver.memory, "capacity", full)
        del idle, results
        assert use(x).tolist() == use(x.cpu()).tolist()


@pytest.mark.parametrize("use", [lambda x: x @ x, lambda x: F.conv2d(x, x)])
def test_a_library_that_cannot_load_a_kernel_is_out_of_memory(use, monkeypatch):
    with stand_in.anew():
        x = mt.ones(1, 1, 2, 2).cuda()
        held, expected = mt.empty(2**20, device="cuda"), use(x).tolist()
        mt.empty(2**20)  # which leaves an idle block on the host, of no use to the GPU
        full = stand_in_driver.memory.capacity - stand_in_driver.room()
        with monkeypatch.context() as patch:
            patch.setattr(stand_in_driver.memory, "capacity", full - 2**20)
            with pytest.raises(mt.cuda.OutOfMemoryError, match="no room for cu"):
                use(x)
            patch.setattr(stand_in_driver.memory, "capacity", full + 2**20)
            use(x)  # which leaves idle blocks for the next
            patch.setattr(stand_in_driver.memory, "capacity", full - 2**20)
            del held
            assert use(x).tolist() == expected


def test_a_full_memory_fails_no_trial():
    driver, key = runtime.driver_of(mt.Device("cuda")), object()
    with pytest.raises(mt.cuda.OutOfMemoryError):
        trials.passes(driver, key, "it", lambda: mt.empty(2**40, device="cuda"))
    assert trials.passes(driver, key, "it", lambda: None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_forked_worker_is_told_why_it_has_no_gpu():
    rows = [mt.ones(3, device="cuda")] * 4
    loader = mt.data.DataLoader(rows, 2, num_workers=1, multiprocessing_context="fork")
    with pytest.raises(mt.DeviceError, match="forked after CUDA had started"):
        list(loader)
    gc.collect()
    assert rows[0].tolist() == [1, 1, 1]


# cuBLAS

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
        monkeypatch.setitem(runtime.driver_of(mt.Device("cuda")).libraries, blas.Cublas, None)
        plan.plans.clear()


def test_empty_products_do_not_reach_cublas():
    stand_in.calls.clear()
    for left, right in [((2, 0), (0, 3)), ((0, 2), (2, 3)), ((0, 2, 2), (2, 3))]:
        product = mt.ones(left, device="cuda") @ mt.ones(right, device="cuda")
        assert_close(product, np.ones(left) @ np.ones(right))
    assert "cublasGemmStridedBatchedEx" not in stand_in.calls


def test_a_missing_cublas_is_said_once(monkeypatch):
    monkeypatch.delitem(stand_in.installed, "cublas")
    with stand_in.anew(), pytest.warns(RuntimeWarning, match="cuBLAS is missing") as caught:
        products = [mt.ones(n, n, device="cuda") @ mt.ones(n, device="cuda") for n in (2, 3)]
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert [x.tolist() for x in products] == [[2, 2], [3, 3, 3]]


# cuDNN

# The input's shape, the weight's, and the options.
CONVOLUTIONS = {
    "plain": ((2, 3, 6, 5), (4, 3, 3, 2), {}),
    "strided": ((2, 3, 9, 8), (4, 3, 3, 2), {"stride": (2, 3), "padding": (2, 1)}),
    "dilated groups": ((1, 4, 7, 7), (6, 2, 2, 3), {"dilation": (3, 1), "groups": 2}),
}


def convolved(device, dtype, x, weight, options, view=lambda x: x):
    """The result with a bias, and the three gradients."""
    random = np.random.default_rng(0)
    drawn = [random.integers(-2, 3, shape) for shape in (x, weight, weight[:1])]
    leaves = [mt.tensor(a, dtype=dtype).to(device).requires_grad_() for a in drawn]
    out = F.conv2d(*map(view, leaves), **options)
    slope = mt.tensor(random.integers(-1, 2, out.shape), dtype=dtype).to(device)
    return [y.tolist() for y in (out, *mt.autograd.grad(out, leaves, slope))]


def kernels_of(function, *arguments):
    report = mt.explain(function, *arguments)
    return report.result, {step.kernel for step in report.steps if "convolution" in step.op}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "float64"])
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_cudnn_convolves_as_the_cpu_does(name, dtype):
    """The values are small integers, so every dtype is exact."""
    convolved("cuda", dtype, *CONVOLUTIONS[name])  # with the trials
    found, kernels = kernels_of(convolved, "cuda", dtype, *CONVOLUTIONS[name])
    assert kernels == {"cudnn_convolution"}
    assert found == convolved("cpu", "float64", *CONVOLUTIONS[name])
    math = {"float32": dnn.CUDNN_FMA_MATH, "float64": dnn.CUDNN_DEFAULT_MATH}
    assert set(stand_in_libraries.convolutions[-3:]) == {(1, math.get(dtype, 1))}


@pytest.mark.parametrize(("side", "refused", "expected"), [(3, None, 7), (5, None, 1), (3, 7, 1)])
def test_cudnns_winograd_serves_3_by_3_unless_it_is_refused(side, refused, expected, monkeypatch):
    monkeypatch.setattr(stand_in_libraries.quirks, "refused", refused)
    with stand_in.anew():
        x = mt.ones(dnn.WIDE, dnn.WIDE, side, side).cuda()
        assert np.unique(F.conv2d(x, x).cpu().numpy()).tolist() == [dnn.WIDE * side * side]
    assert stand_in_libraries.convolutions[-1] == (expected, dnn.CUDNN_FMA_MATH)


def test_a_cudnn_that_cannot_be_loaded_is_not_passed_over(monkeypatch):
    def load(name, real=pathfinder.load_nvidia_dynamic_lib):
        return real(name.replace("cudnn", "unheard of"))  # as before version 1.7

    monkeypatch.setattr(pathfinder, "load_nvidia_dynamic_lib", load)
    monkeypatch.setattr(library, "find", stand_in.find_real)
    with stand_in.anew(), pytest.warns(RuntimeWarning, match="cuDNN cannot be used.*pathfinder"):
        assert runtime.driver_of(mt.Device("cuda")).dnn is None


def unaligned(x):
    return mt.concat([x.reshape(-1)[:1], x.reshape(-1)])[1:].reshape(x.shape)


@pytest.mark.parametrize("view", [unaligned, mt.flip])
def test_cudnn_gets_aligned_dense_copies(view):
    case = "float32", *CONVOLUTIONS["strided"], view
    assert kernels_of(convolved, "cuda", *case) == (convolved("cpu", *case), {"cudnn_convolution"})


def test_cudnn_gets_channels_last_if_it_takes_nothing_else(monkeypatch):
    monkeypatch.setattr(stand_in_libraries.quirks, "bfloat16_is_channels_last", True)
    with stand_in.anew():
        found, kernels = kernels_of(convolved, "cuda", "bfloat16", *CONVOLUTIONS["strided"])
    assert (found, kernels) == (
        convolved("cpu", "float64", *CONVOLUTIONS["strided"]),
        {"cudnn_convolution"},
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("why", ["uneven padding", "no samples", "no cuDNN"])
def test_the_tiles_serve_where_cudnn_cannot(why, dtype, monkeypatch):
    case = (0 if why == "no samples" else 2, 4, 6, 5), (4, 4, 3, 2), {}
    if why == "uneven padding":
        case[2]["padding"] = "same"
    if why == "no cuDNN":
        monkeypatch.delitem(stand_in.installed, "cudnn")
    with stand_in.anew():
        found, kernels = kernels_of(convolved, "cuda", dtype, *case)
    tiles = {"convolution", "transposed_convolution", "convolution_weight_grad"}
    assert kernels == (tiles if dtype == "float32" else {"widened_convolution"})
    assert found == convolved("cpu", "float64", *case)


# Both

PRODUCTS = {
    "matmul": lambda x: x[0, 0, :1] @ x[0, 0, :1].mT,
    "convolution": lambda x: F.conv2d(x, x),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_float32_stays_float32_unless_tf32_is_allowed(name):
    x = mt.full((1, 1, 1, 1), 1 + 2**-12).cuda()  # which TF32 rounds to 1
    compiled = mt.compile(PRODUCTS[name], strict=True)
    try:
        for allowed in (None, *PRODUCTS, None):
            mt.cuda.allow_tf32(**{op: op == allowed for op in PRODUCTS})
            for function in (PRODUCTS[name], *[compiled] * 4):
                assert function(x).item() == (1 if allowed == name else 1 + 2**-11)
    finally:
        mt.cuda.allow_tf32(matmul=False, convolution=False)


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_library_that_is_wrong_is_found_out_once(name, monkeypatch):
    monkeypatch.setattr(stand_in_libraries.quirks, "error", 0.01)
    with stand_in.anew():
        x = mt.full((1, 1, 1, 1), 3.0).cuda()
        with pytest.warns(RuntimeWarning, match=f"_{name}, in float32, failed its trial"):
            assert PRODUCTS[name](x).item() == 9
        plan.plans.clear()
        with warnings.catch_warnings(action="error"):
            assert PRODUCTS[name](x).item() == 9


# What is missing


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
