"""A real GPU, through the CUDA driver's C interface. Work runs on the legacy default stream."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import re
import sys
import threading
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from minitensor.core.errors import DeviceError
from minitensor.core.loading import first_use
from minitensor.core.spec import Array
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas
from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.entries import Program, Start, for_gpu

# The arguments of each function that we call, as in cuda.h. Each returns a status.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "cuInit": (c_uint,),
    "cuGetErrorName": (c_int, POINTER(c_char_p)),
    "cuDeviceGetCount": (POINTER(c_int),),
    "cuDeviceGet": (POINTER(c_int), c_int),
    "cuDeviceGetName": (c_void_p, c_int, c_int),
    "cuDeviceGetAttribute": (POINTER(c_int), c_int, c_int),
    "cuDevicePrimaryCtxRetain": (POINTER(c_void_p), c_int),
    "cuCtxSetCurrent": (c_void_p,),
    "cuCtxSynchronize": (),
    "cuStreamSynchronize": (c_void_p,),
    "cuPointerGetAttribute": (c_void_p, c_int, c_uint64),
    "cuMemGetInfo_v2": (POINTER(c_size_t), POINTER(c_size_t)),
    "cuMemAlloc_v2": (POINTER(c_uint64), c_size_t),
    "cuMemFree_v2": (c_uint64,),
    "cuMemcpyHtoD_v2": (c_uint64, c_void_p, c_size_t),
    "cuMemcpyDtoH_v2": (c_void_p, c_uint64, c_size_t),
    "cuModuleLoadData": (POINTER(c_void_p), c_char_p),
    "cuModuleGetFunction": (POINTER(c_void_p), c_void_p, c_char_p),
    "cuLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p),
}
CUDA_ERROR_OUT_OF_MEMORY = 2
CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16
CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75
CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9


def open_library() -> Any:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@functools.cache
def _functions() -> dict[str, Any]:
    try:
        return blas.declared(open_library(), PROTOTYPES)
    except (OSError, AttributeError):
        raise DeviceError("no NVIDIA driver was found; install one that supports CUDA 13") from None


def _check(name: str, status: int) -> None:
    if status:
        text = c_char_p()
        _functions()["cuGetErrorName"](status, byref(text))
        reason = (text.value or b"an error").decode()
        raise DeviceError(f"CUDA's {name} failed with {reason} ({status})")


def call(name: str, *arguments: Any) -> None:
    _check(name, _functions()[name](*arguments))


def _result(name: str, *arguments: Any) -> Any:
    """Call a function whose first argument is where it puts its result."""
    result = PROTOTYPES[name][0]._type_()
    call(name, byref(result), *arguments)
    return result.value


def find_compiler() -> None:
    """Raise, saying what to install, unless kernels can be compiled."""
    advice = 'is missing; in a clone of minitensor, run pip install ".[cuda]"'
    if importlib.util.find_spec("numba_cuda") is None:
        raise DeviceError(f"numba-cuda {advice}")
    from cuda import pathfinder

    for library in ("nvrtc", "nvvm"):
        try:
            pathfinder.load_nvidia_dynamic_lib(library)
        except (OSError, RuntimeError):
            raise DeviceError(f"NVIDIA's {library.upper()} library {advice}") from None


def _attribute(which: int, index: int) -> int:
    return int(_result("cuDeviceGetAttribute", which, _result("cuDeviceGet", index)))


def _capability(index: int) -> tuple[int, int]:
    major = _attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, index)
    return major, _attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, index)


def _supported(capability: tuple[int, int]) -> tuple[int, int]:
    if capability < (7, 5):
        found = "the GPU is an sm_{}{}".format(*capability)
        raise DeviceError(f'{found}, and CUDA 13 needs sm_75 (Turing); use a newer one, or "cpu"')
    return capability


def count() -> int:
    """The number of GPUs. Raises if there is no driver, or if they are all too old."""
    call("cuInit", 0)
    found = [_capability(index) for index in range(_result("cuDeviceGetCount"))]
    _supported(max(found, default=(7, 5)))
    return len(found)


class Gpu(Driver):
    """A device's primary context, which PyTorch, CuPy and Numba share."""

    is_real = True

    def __init__(self, index: int) -> None:
        super().__init__()
        device, name = _result("cuDeviceGet", index), ctypes.create_string_buffer(256)
        call("cuDeviceGetName", name, len(name), device)
        self.name, self.capability = name.value.decode(), _supported(_capability(index))
        self.blocks = 32 * _attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, index)
        self._context = _result("cuDevicePrimaryCtxRetain", device)

    def enter(self) -> None:
        """Make this the thread's device. Another library may have chosen otherwise meanwhile."""
        call("cuCtxSetCurrent", self._context)

    def _call(self, name: str, *arguments: Any) -> None:
        self.enter()
        call(name, *arguments)

    @functools.cached_property
    @first_use()
    def blas(self) -> blas.Cublas | None:
        return blas.connect(self.enter)

    def allocate(self, size: int) -> int | None:
        self.enter()
        address = c_uint64()
        status = _functions()["cuMemAlloc_v2"](byref(address), size)
        if status == CUDA_ERROR_OUT_OF_MEMORY:
            return None
        _check("cuMemAlloc", status)
        return address.value

    def free(self, address: int) -> None:
        self.wait()
        call("cuMemFree_v2", address)

    def memory_info(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self._call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value, total.value

    def upload(self, address: int, source: Array) -> None:
        self._call("cuMemcpyHtoD_v2", address, source.ctypes.data, source.nbytes)

    def download(self, target: Array, address: int) -> None:
        self._call("cuMemcpyDtoH_v2", target.ctypes.data, address, target.nbytes)

    def wait(self) -> None:
        self._call("cuCtxSynchronize")

    def adopt(self, address: int, stream: int | None) -> int:
        if stream not in (None, 1):
            self._call("cuStreamSynchronize", stream)
        index, which = c_int(), CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
        if address:
            self._call("cuPointerGetAttribute", byref(index), which, address)
        return index.value

    def load(self, program: Program) -> Start:
        ptx = compiled(program, self.capability)
        self.enter()
        module = _result("cuModuleLoadData", ptx)
        name = re.findall(rb"\.entry\s+([\w$]+)", ptx)[0]
        function = _result("cuModuleGetFunction", module, name)
        # The driver reads each argument through a pointer, and has copied them when it returns.
        values = (ctypes.c_int64 * program.words)()
        first = ctypes.addressof(values)
        pointers = (c_void_p * len(values))(*range(first, first + 8 * len(values), 8))
        in_use, sizes = threading.Lock(), (1, 1, program.threads, 1, 1)

        def start(blocks: int, words: Sequence[int]) -> None:
            with in_use:
                values[:] = list(words)
                self._call("cuLaunchKernel", function, blocks, *sizes, 0, None, pointers, None)

        return start


@functools.cache
def _environment() -> str:
    from importlib import metadata

    # The PTX version, which a driver must be new enough for, comes from NVVM.
    nvvm = repr([found.version for found in metadata.distributions(name="nvidia-nvvm")])
    return cache.toolchain("numba_cuda", files=[Path(__file__).with_name("adapter.py")]) + nvvm


@first_use()
def compiled(program: Program, capability: tuple[int, int]) -> bytes:
    """The program's PTX, from the disk cache if it is there."""
    options = program.words, program.threads, program.narrow, capability
    key = cache.key_of(_environment(), (for_gpu(program), options))
    ptx = cache.read(key)
    if ptx is None:
        find_compiler()
        from minitensor.machinery.cuda import adapter

        ptx = adapter.ptx_of(program, capability).encode()
        cache.write(key, ptx)
    return ptx
