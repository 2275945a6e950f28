"""A real GPU, through the CUDA driver's C interface.

Work runs on a stream of our own. It keeps order with the legacy default stream, on which PyTorch,
CuPy and Numba work unless they are told otherwise.
"""

from __future__ import annotations

import ctypes
import functools
import gc
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from minitensor.core.errors import DeviceError, OutOfMemoryError
from minitensor.core.loading import first_use, lock
from minitensor.core.spec import Array
from minitensor.core.watching import users_frame
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, dnn, library
from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.entries import Program, Start, for_gpu
from minitensor.machinery.cuda.graphs import Backlog
from minitensor.machinery.cuda.staging import Staging

PROTOTYPES: library.Prototypes = {  # as in cuda.h
    "cuInit": (c_uint,),
    "cuGetErrorName": (c_int, POINTER(c_char_p)),
    "cuDeviceGetCount": (POINTER(c_int),),
    "cuDeviceGet": (POINTER(c_int), c_int),
    "cuDeviceGetName": (c_void_p, c_int, c_int),
    "cuDeviceGetAttribute": (POINTER(c_int), c_int, c_int),
    "cuDevicePrimaryCtxRetain": (POINTER(c_void_p), c_int),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuCtxPopCurrent_v2": (POINTER(c_void_p),),
    "cuStreamCreate": (POINTER(c_void_p), c_uint),
    "cuStreamSynchronize": (c_void_p,),
    "cuStreamWaitEvent": (c_void_p, c_void_p, c_uint),
    "cuEventCreate": (POINTER(c_void_p), c_uint),
    "cuEventRecord": (c_void_p, c_void_p),
    "cuEventQuery": (c_void_p,),
    "cuEventSynchronize": (c_void_p,),
    "cuPointerGetAttribute": (c_void_p, c_int, c_uint64),
    "cuMemGetInfo_v2": (POINTER(c_size_t), POINTER(c_size_t)),
    "cuMemAlloc_v2": (POINTER(c_uint64), c_size_t),
    "cuMemFree_v2": (c_uint64,),
    "cuMemHostAlloc": (POINTER(c_void_p), c_size_t, c_uint),
    "cuMemcpyHtoDAsync_v2": (c_uint64, c_void_p, c_size_t, c_void_p),
    "cuMemcpyDtoHAsync_v2": (c_void_p, c_uint64, c_size_t, c_void_p),
    "cuModuleLoadData": (POINTER(c_void_p), c_char_p),
    "cuModuleGetFunction": (POINTER(c_void_p), c_void_p, c_char_p),
    "cuLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p),
    "cuStreamBeginCapture_v2": (c_void_p, c_int),
    "cuStreamEndCapture": (c_void_p, POINTER(c_void_p)),
    "cuGraphInstantiateWithFlags": (POINTER(c_void_p), c_void_p, c_uint64),
    "cuGraphLaunch": (c_void_p, c_void_p),
    "cuGraphDestroy": (c_void_p,),
    "cuGraphExecDestroy": (c_void_p,),
}
CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_READY = 2, 600
CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16
CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75
CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9
CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING = 0, 1
CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1
CU_EVENT_DISABLE_TIMING = 2

_Library = TypeVar("_Library", bound=library.Library)
_IN_ORDER = None, -1, 0, 1  # for no stream, and for the legacy default one
_INSTALL = 'is missing; in a clone of minitensor, run pip install ".[cuda]"'


def open_library() -> Any:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@functools.cache
def _functions() -> dict[str, Any]:
    try:
        functions = library.declared(open_library(), PROTOTYPES)
    except (OSError, AttributeError):
        raise DeviceError("no NVIDIA driver was found; install one that supports CUDA 13") from None
    if hasattr(os, "register_at_fork"):
        refusals = dict.fromkeys(functions, _refuse_in_a_fork)
        os.register_at_fork(after_in_child=lambda: functions.update(refusals))
    return functions


def _refuse_in_a_fork(*arguments: Any) -> NoReturn:
    raise DeviceError(
        "CUDA cannot be used in a process that was forked after CUDA had started. Keep a "
        "DataLoader's data on the CPU, and move each batch in the main process; or use "
        'num_workers=0, or start processes by "spawn"'
    )


def _check(name: str, status: int) -> None:
    if status:
        text = c_char_p()
        _functions()["cuGetErrorName"](status, byref(text))
        reason = (text.value or b"an error").decode()
        kind = OutOfMemoryError if status == CUDA_ERROR_OUT_OF_MEMORY else DeviceError
        raise kind(f"CUDA's {name} failed with {reason} ({status})")


def call(name: str, *arguments: Any) -> None:
    """Call a function that needs no context."""
    _check(name, _functions()[name](*arguments))


def _result(name: str, *arguments: Any, call: Callable[..., None] = call) -> Any:
    """Call a function whose first argument is where it puts its result."""
    result = PROTOTYPES[name][0]._type_()
    call(name, byref(result), *arguments)
    return result.value


def find_compiler() -> None:
    """Raise, saying what to install, unless kernels can be compiled."""
    if importlib.util.find_spec("numba_cuda") is None:
        raise DeviceError(f"numba-cuda {_INSTALL}")
    from cuda import pathfinder

    for name in ("nvrtc", "nvvm"):
        try:
            pathfinder.load_nvidia_dynamic_lib(name)
        except (OSError, RuntimeError):
            raise DeviceError(f"NVIDIA's {name.upper()} library {_INSTALL}") from None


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


def index_of(address: int) -> int:
    """The number of the GPU that has an address. None has to be opened to ask."""
    index = c_int()
    call("cuPointerGetAttribute", byref(index), CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)
    return index.value


class Gpu(Driver):
    """A device's primary context, which PyTorch, CuPy and Numba share.

    Whoever queues work holds `lock`, and whoever waits does not.
    """

    is_real = True

    def __init__(self, index: int) -> None:
        super().__init__()
        device, name = _result("cuDeviceGet", index), ctypes.create_string_buffer(256)
        call("cuDeviceGetName", name, len(name), device)
        self.name, self.capability = name.value.decode(), _supported(_capability(index))
        self.blocks = 32 * _attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, index)
        self._functions, self._popped = _functions(), byref(c_void_p())
        self.libraries: dict[type, object] = {}  # None for one that there is not
        self._context = _result("cuDevicePrimaryCtxRetain", device)
        self.stream = self._target = self.result("cuStreamCreate", CU_STREAM_DEFAULT)
        # To capture our own stream would make the legacy one unusable meanwhile, for all threads.
        self._for_capture = self.result("cuStreamCreate", CU_STREAM_NON_BLOCKING)
        self._event, self.staging, self.backlog = self.new_event(), Staging(self), Backlog(self)

    # Calls

    def attempt(self, function: Any, arguments: Sequence[Any]) -> int:
        """The status of a call in our context. The caller's own is current again afterwards."""
        _check("cuCtxPushCurrent", self._functions["cuCtxPushCurrent_v2"](self._context))
        try:
            status: int = function(*arguments)
        finally:
            self._functions["cuCtxPopCurrent_v2"](self._popped)
        return status

    def call(self, name: str, *arguments: Any) -> None:
        """If memory is short, the idle blocks are freed for a second attempt."""
        status = self.attempt(self._functions[name], arguments)
        if status == CUDA_ERROR_OUT_OF_MEMORY:
            self.pool.make_room()
            status = self.attempt(self._functions[name], arguments)
        _check(name, status)

    def result(self, name: str, *arguments: Any) -> int:
        return int(_result(name, *arguments, call=self.call))

    @property
    def blas(self) -> blas.Cublas | None:
        return self._library(blas.Cublas, "matmul runs on slower kernels")

    @property
    def dnn(self) -> dnn.Cudnn | None:
        return self._library(dnn.Cudnn)

    def _library(self, kind: type[_Library], if_missing: str = "") -> _Library | None:
        with lock:
            if kind not in self.libraries:
                with first_use():
                    self.libraries[kind], complaint = self._opened(kind, if_missing)
                if complaint:
                    warnings.warn(complaint, RuntimeWarning, stacklevel=users_frame()[1])
        return cast("_Library | None", self.libraries[kind])

    def _opened(self, kind: type[_Library], if_missing: str) -> tuple[_Library | None, str]:
        try:
            if (found := library.find(kind.name.lower())) is None:
                return None, if_missing and f"{if_missing}, since {kind.name} {_INSTALL}"
            return kind(self, found), ""
        except OutOfMemoryError:
            raise
        except (AttributeError, DeviceError) as error:  # it is of another version, perhaps
            return None, f"{kind.name} cannot be used, so slower kernels serve: {error}"

    # The order of work

    def next_stream(self) -> int:
        """Where a launch must go, to come after all earlier ones."""
        if self.backlog.pieces:
            self.backlog.submit()
        return self._target

    def submit(self) -> None:
        self.backlog.submit()

    def _refuse_in_a_capture(self, what: str) -> None:
        with lock:  # for another thread's capture to end
            if self._target != self.stream:
                raise DeviceError(f"a graph cannot hold {what}")

    def wait(self) -> None:
        self._refuse_in_a_capture("a wait")
        self.submit()
        self.call("cuStreamSynchronize", self.stream)
        self.backlog.destroy_unused()

    def follow(self, stream: int | None) -> None:
        # The host waits, since no event of ours can be recorded on another context's stream.
        if stream not in (*_IN_ORDER, self.stream):
            self.call("cuStreamSynchronize", stream)

    def hand_over(self, stream: int | None) -> None:
        with lock:
            self.submit()
            if stream not in (*_IN_ORDER, self.stream):
                self.call("cuEventRecord", self._event, self.stream)
                self.call("cuStreamWaitEvent", stream, self._event, 0)

    def new_event(self) -> int:
        return self.result("cuEventCreate", CU_EVENT_DISABLE_TIMING)

    def has_reached(self, event: int) -> bool:
        status = self.attempt(self._functions["cuEventQuery"], [event])
        _check("cuEventQuery", 0 if status == CUDA_ERROR_NOT_READY else status)
        return not status

    def capture(self, starts: Sequence[Callable[[], None]]) -> int:
        """An executable graph of what some functions launch. None of that runs now."""
        graph, stream, collects = c_void_p(), self._for_capture, gc.isenabled()
        self.call("cuStreamBeginCapture_v2", stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
        try:
            try:
                gc.disable()  # another library's finalizer may free memory, which ruins a capture
                self._target = stream
                for start in starts:
                    start()
            finally:
                self._target = self.stream
                self.call("cuStreamEndCapture", stream, byref(graph))
            return self.result("cuGraphInstantiateWithFlags", graph, 0)
        finally:
            if collects:
                gc.enable()
            if graph:
                self.call("cuGraphDestroy", graph)

    # Memory

    def allocate(self, size: int) -> int | None:
        self._refuse_in_a_capture("an allocation")
        address = c_uint64()
        status = self.attempt(self._functions["cuMemAlloc_v2"], [byref(address), size])
        if status == CUDA_ERROR_OUT_OF_MEMORY:
            return None
        _check("cuMemAlloc", status)
        return address.value

    def free(self, address: int) -> None:
        self.call("cuMemFree_v2", address)

    def memory_info(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self.call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value, total.value

    def upload(self, address: int, source: Array) -> None:
        with lock:
            self._refuse_in_a_capture("a copy from the host")
            self.submit()
            self.staging.send(address, source)

    def download(self, target: Array, address: int) -> None:
        self._refuse_in_a_capture("a copy to the host")
        self.submit()
        self.call("cuMemcpyDtoHAsync_v2", target.ctypes.data, address, target.nbytes, self.stream)
        self.wait()

    # Kernels

    def load(self, program: Program) -> Start:
        self._refuse_in_a_capture("the loading of a kernel")
        ptx = compiled(program, self.capability)
        module = self.result("cuModuleLoadData", ptx)
        name = re.findall(rb"\.entry\s+([\w$]+)", ptx)[0]
        function = self.result("cuModuleGetFunction", module, name)
        # The driver reads each argument through a pointer, and has copied them when it returns.
        values = (ctypes.c_int64 * program.words)()
        first = ctypes.addressof(values)
        pointers = (c_void_p * len(values))(*range(first, first + 8 * len(values), 8))
        sizes = 1, 1, program.threads, 1, 1, 0

        def start(blocks: int, words: Sequence[int]) -> None:
            with lock:
                stream = self.next_stream()  # first, as what was held back may use this kernel
                values[:] = words  # type: ignore[call-overload]
                self.call("cuLaunchKernel", function, blocks, *sizes, stream, pointers, None)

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
