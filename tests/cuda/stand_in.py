"""Stand-ins for libcuda and cuBLAS, so that the code for a real GPU runs on a machine with none.

They are C functions as far as ctypes can tell. Loading a module assembles its PTX for sm_80 and
sm_90. A launch hands its words to the simulator's build of the same kernel. cuBLAS follows its
reference manual: column-major, with its rules for arguments.
"""

import ctypes
import functools
import importlib.util
import re
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from support import numpy_dtype

from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, entries, gpu, simulator

TOOLKIT = Path(importlib.util.find_spec("nvidia").submodule_search_locations[0]) / "cu13"
INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT, CUBLAS_INVALID_VALUE = 1, 2, 201, 7
ATTRIBUTES = {75: 9, 76: 0, 16: 1}  # sm_90, with one multiprocessor

kernels = []  # by handle, less one
launched = []
calls = []  # the names of the functions that were called
memory = simulator.Simulator()
state = SimpleNamespace(context=None, used={})


def assembled(ptx, architecture="sm_90"):
    """What ptxas says of some PTX."""
    ptx = re.sub(rb"\.target sm_\d+", b".target " + architecture.encode(), ptx)
    key = cache.key_of("ptxas", ptx)
    if (report := cache.read(key)) is None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.ptx").write_bytes(ptx)
            command = [TOOLKIT / "bin/ptxas", "-v", f"-arch={architecture}", "kernel.ptx"]
            report = subprocess.run(command, cwd=folder, capture_output=True, check=True).stderr
        cache.write(key, report)
    return report.decode()


def compiled(original, source, capability):
    ptx = original(source, capability)
    report, text = assembled(ptx), ptx.decode()
    assert capability == (9, 0)
    for said in (report, assembled(ptx, "sm_80")):
        assert set(re.findall(r"(\d+) bytes spill", said)) == {"0"}, f"{source.name} spills: {said}"
    types = re.findall(r"\.param\s+\.(\w+)", text.partition(".entry")[2].partition(")")[0])
    assert types == ["u64"] * source.words
    run = entries.compiled_for_cpu(source)
    kernels.append(SimpleNamespace(program=source, ptx=text, report=report, run=run))
    return ptx


def give(pointer, value):
    pointer[0] = value


def cuMemAlloc_v2(result, size):
    if size + sum(state.used.values()) > memory.capacity:
        return OUT_OF_MEMORY
    result[0] = memory.allocate(size)
    state.used[result[0]] = size


def cuMemFree_v2(address):
    del state.used[address]
    memory.free(address)


def cuMemGetInfo_v2(free, total):
    free[0], total[0] = memory.capacity - sum(state.used.values()), memory.capacity


def cuModuleLoadData(result, ptx):
    assert ptx.decode() == kernels[-1].ptx
    result[0] = len(kernels)


def cuModuleGetFunction(result, module, name):
    assert re.search(rf"\.entry {re.escape(name.decode())}\(", kernels[module - 1].ptx)
    result[0] = module


def cuLaunchKernel(
    function, blocks, y, z, threads, thread_y, thread_z, shared, stream, arguments, extra
):
    kernel = kernels[function - 1]
    assert (y, z, thread_y, thread_z, shared, stream, extra) == (1, 1, 1, 1, 0, None, None)
    assert threads == kernel.program.threads
    count = kernel.program.words
    places = (ctypes.POINTER(ctypes.c_int64) * count).from_address(arguments)
    launched.append(kernel)
    kernel.run(blocks, [place[0] for place in places])


def copy(target, source, size):
    ctypes.memmove(target, source, size)


DRIVER = {
    "cuInit": lambda flags: None,
    "cuGetErrorName": lambda status, result: None,
    "cuDeviceGetCount": lambda result: give(result, 2),
    "cuDeviceGet": give,
    "cuDeviceGetName": lambda text, size, device: copy(text, b"Stand-in\0", 9),
    "cuDeviceGetAttribute": lambda result, which, device: give(result, ATTRIBUTES[which]),
    "cuDevicePrimaryCtxRetain": lambda result, device: give(result, device + 1),
    "cuCtxSetCurrent": lambda context: setattr(state, "context", context),
    "cuCtxSynchronize": memory.synchronize,
    "cuStreamSynchronize": lambda stream: None,
    "cuPointerGetAttribute": lambda result, which, address: copy(result, bytes(4), 4),
    "cuMemcpyHtoD_v2": copy,
    "cuMemcpyDtoH_v2": copy,
    **{
        name: function
        for name, function in globals().items()
        if name.startswith("cuM") or name == "cuLaunchKernel"
    },
}

TYPES = {0: "float32", 1: "float64", 2: "float16", 4: "complex64", 5: "complex128", 14: "bfloat16"}


def column_major(address, dtype, count, rows, columns, leading, step):
    """Element (i, j) of matrix b lies at address[b * step + i + j * leading]."""
    size = dtype.itemsize * ((count - 1) * step + rows + (columns - 1) * leading)
    strides = [dtype.itemsize * n for n in (step, 1, leading)]
    return np.ndarray(
        (count, rows, columns), dtype, (ctypes.c_char * size).from_address(address), 0, strides
    )


def gemm(handle, trans_a, trans_b, m, n, k, alpha, *rest):
    """C = alpha op(A) op(B) + beta C, where op(A) is m by k, op(B) is k by n and C is m by n."""
    a, b, (beta,), c, (count, compute, algorithm) = (
        rest[:4],
        rest[4:8],
        rest[8:9],
        rest[9:13],
        rest[13:],
    )
    name = TYPES[c[1]]
    assert (handle, a[1], b[1], algorithm) == (1, c[1], c[1], -1)
    assert compute == (70 if name in ("float64", "complex128") else 68)
    matrices = []
    for (address, _, leading, step), shape, transposed in (
        (a, (m, k), trans_a),
        (b, (k, n), trans_b),
        (c, (m, n), 0),
    ):
        rows, columns = shape[::-1] if transposed else shape
        if leading < max(1, rows) or min(*shape, count) <= 0 or transposed not in (0, 1):
            return CUBLAS_INVALID_VALUE
        stored = column_major(address, numpy_dtype(name), count, rows, columns, leading, step)
        matrices.append(stored.mT if transposed else stored)
    scale = np.dtype("float32" if "16" in name else name)
    alpha, beta = (
        np.frombuffer(ctypes.string_at(x, scale.itemsize), scale)[0] for x in (alpha, beta)
    )
    wide = np.result_type(scale, np.float64)
    product = alpha * (matrices[0].astype(wide) @ matrices[1].astype(wide))
    matrices[2][...] = product + beta * matrices[2].astype(wide) if beta else product


CUBLAS = {
    "cublasCreate_v2": lambda result: give(result, 1),
    "cublasSetMathMode": lambda handle, mode: None,
    "cublasGemmStridedBatchedEx": gemm,
}


def library(functions, prototypes):
    def exported(name):
        def run(*arguments):
            calls.append(name)
            if state.context is None and not name.startswith(
                ("cuInit", "cuGet", "cuDevice", "cuCtxSet")
            ):
                return INVALID_CONTEXT
            try:
                return functions[name](*arguments) or 0
            except Exception as error:  # it cannot pass through C
                print(f"{name}: {error!r}")
                return INVALID_VALUE

        return ctypes.CFUNCTYPE(ctypes.c_int, *prototypes[name])(run)

    return SimpleNamespace(**{name: exported(name) for name in prototypes})


def install():
    gpu.open_library = lambda: library(DRIVER, gpu.PROTOTYPES)
    blas.open_library = lambda: library(CUBLAS, blas.PROTOTYPES)
    gpu.compiled = functools.partial(compiled, gpu.compiled)
