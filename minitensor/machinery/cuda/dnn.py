"""cuDNN, for a convolution and its two gradients."""

from __future__ import annotations

import ctypes
import functools
import math
import weakref
from collections.abc import Sequence
from ctypes import POINTER, byref, c_float, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from minitensor.core import dtypes
from minitensor.core.device_array import DeviceArray
from minitensor.core.dtypes import DType
from minitensor.core.loading import first_use, lock
from minitensor.core.shapes import Shape
from minitensor.machinery.cuda.library import Library, Prototypes, check
from minitensor.ops.convolution import Geometry

if TYPE_CHECKING:
    from minitensor.machinery.cuda.gpu import Gpu

Direction: TypeAlias = Literal["Forward", "BackwardData", "BackwardFilter"]

MOST_WORKSPACE: int = 1 << 30  # bytes
ALIGNMENT: int = 16  # that cuDNN's choice of an algorithm takes for granted
WIDE: int = 32  # channels. With fewer, Winograd's method is not worth the bits that it loses.

CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16 = 0, 1, 2, 9
DATA_TYPES: dict[DType, int] = {
    dtypes.float16: CUDNN_DATA_HALF,
    dtypes.bfloat16: CUDNN_DATA_BFLOAT16,
    dtypes.float32: CUDNN_DATA_FLOAT,
    dtypes.float64: CUDNN_DATA_DOUBLE,
}
CUDNN_TENSOR_NCHW, CUDNN_TENSOR_NHWC = 0, 1
CUDNN_CROSS_CORRELATION = 1
CUDNN_DETERMINISTIC = 1
# The default lets float32 be rounded to TF32. FMA does not.
CUDNN_DEFAULT_MATH, CUDNN_TENSOR_OP_MATH, CUDNN_FMA_MATH = 0, 1, 3
# Each of the last three is the first of a thousand statuses of its kind.
CUDNN_STATUS_NOT_INITIALIZED, CUDNN_STATUS_NOT_SUPPORTED = 1001, 3000
CUDNN_STATUS_INTERNAL_ERROR, CUDNN_STATUS_EXECUTION_FAILED = 4000, 5000

CUDNN_CONVOLUTION_FWD_ALGO_FFT, CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING = 4, 5
CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED = 6, 7
CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING = 2, 3
CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED = 4, 5
CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING = 2, 6
CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED = 5
# These would spread one NaN, and the rounding of the largest value, over a whole image.
_FOURIER: dict[str, tuple[int, ...]] = {
    "Forward": (CUDNN_CONVOLUTION_FWD_ALGO_FFT, CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING),
    "BackwardData": (
        CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT,
        CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING,
    ),
    "BackwardFilter": (
        CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT,
        CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING,
    ),
}
_WINOGRAD = {
    "Forward": (CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED),
    "BackwardData": (
        CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD,
        CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED,
    ),
    "BackwardFilter": (CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED,),
}


class Choice(ctypes.Structure):
    """cudnnConvolutionFwdAlgoPerf_t, and its two likes for the gradients."""

    _fields_ = (
        ("algo", c_int),
        ("status", c_int),
        ("time", c_float),
        ("memory", c_size_t),
        ("determinism", c_int),
        ("mathType", c_int),
        ("reserved", c_int * 3),
    )


PROTOTYPES: Prototypes = {  # as in cudnn_graph.h, cudnn_ops.h and cudnn_cnn.h
    "cudnnCreate": (POINTER(c_void_p),),
    "cudnnSetStream": (c_void_p, c_void_p),
    "cudnnSetTensor4dDescriptor": (c_void_p, *[c_int] * 6),
    "cudnnSetFilter4dDescriptor": (c_void_p, *[c_int] * 6),
    "cudnnSetConvolution2dDescriptor": (c_void_p, *[c_int] * 8),
    "cudnnSetConvolutionGroupCount": (c_void_p, c_int),
    "cudnnSetConvolutionMathType": (c_void_p, c_int),
}
for _kind in ("Tensor", "Filter", "Convolution"):
    PROTOTYPES[f"cudnnCreate{_kind}Descriptor"] = (POINTER(c_void_p),)
    PROTOTYPES[f"cudnnDestroy{_kind}Descriptor"] = (c_void_p,)
_DESCRIBED = (c_void_p,) * 5  # the handle, two operands, the convolution and the result
for _direction in _FOURIER:
    _name = f"cudnnGetConvolution{_direction}"
    PROTOTYPES[f"{_name}Algorithm_v7"] = (*_DESCRIBED, c_int, POINTER(c_int), POINTER(Choice))
    PROTOTYPES[f"{_name}WorkspaceSize"] = (*_DESCRIBED, c_int, POINTER(c_size_t))
    # handle, alpha, two operands, convolution, algorithm, workspace, beta, result
    PROTOTYPES[f"cudnnConvolution{_direction}"] = (
        *[c_void_p] * 7, c_int, c_void_p, c_size_t, *[c_void_p] * 3
    )  # fmt: skip


class Problem(NamedTuple):
    """Of y = convolution(x, w), the direction says which is worked out from the other two."""

    direction: Direction
    dtype: DType
    x: Shape
    w: Shape
    y: Shape
    geometry: Geometry
    tf32: bool


class Method(NamedTuple):
    algorithm: int
    math_type: int
    workspace: int  # bytes


class Convolver:
    """One problem in one layout. It takes dense arrays x, w and y."""

    methods: list[Method]  # those that will do, in the order of cuDNN's estimates

    def __init__(self, dnn: Cudnn, problem: Problem, channels_last: bool) -> None:
        self._dnn, self._problem, self.channels_last = dnn, problem, channels_last
        (stride, padding, dilation, groups), dtype = problem.geometry, problem.dtype
        layout, kind = CUDNN_TENSOR_NHWC if channels_last else CUDNN_TENSOR_NCHW, DATA_TYPES[dtype]
        x, w, y, self._sweep = map(self._descriptor, ("Tensor", "Filter", "Tensor", "Convolution"))
        dnn.call("cudnnSetTensor4dDescriptor", x, layout, kind, *problem.x)
        dnn.call("cudnnSetFilter4dDescriptor", w, kind, layout, *problem.w)
        dnn.call("cudnnSetTensor4dDescriptor", y, layout, kind, *problem.y)
        summed = dtypes.compute_dtype(dtype)
        options = *padding, *stride, *dilation, CUDNN_CROSS_CORRELATION, DATA_TYPES[summed]
        dnn.call("cudnnSetConvolution2dDescriptor", self._sweep, *options)
        dnn.call("cudnnSetConvolutionGroupCount", self._sweep, groups)
        orders = {"Forward": (0, 1, 2), "BackwardData": (1, 2, 0), "BackwardFilter": (0, 2, 1)}
        self._order = orders[problem.direction]
        self._described = [(x, w, y)[i] for i in self._order]
        self._one, self._zero = (np.array(n, summed._numpy).tobytes() for n in (1, 0))
        self.methods = self._methods()

    @property
    def uses_tensor_cores(self) -> bool:
        return any(x.math_type == CUDNN_TENSOR_OP_MATH for x in self.methods[:1])

    def _descriptor(self, kind: str) -> c_void_p:
        made = c_void_p()
        self._dnn.call(f"cudnnCreate{kind}Descriptor", byref(made))
        destroy = self._dnn.functions[f"cudnnDestroy{kind}Descriptor"]  # it is on the host alone
        weakref.finalize(self, destroy, made).atexit = False
        return made

    def _methods(self) -> list[Method]:
        """Nothing is timed, so that every run takes the same one."""
        dnn, (a, b, out), problem = self._dnn, self._described, self._problem
        name = f"cudnnGetConvolution{problem.direction}"
        described = dnn.handle, a, b, self._sweep, out
        is_half, is_exact = problem.dtype in dtypes.HALF, problem.dtype is dtypes.float32
        is_exact &= not problem.tf32
        asked = CUDNN_TENSOR_OP_MATH if is_half else CUDNN_DEFAULT_MATH
        allowed = [CUDNN_DEFAULT_MATH, CUDNN_FMA_MATH, *[CUDNN_TENSOR_OP_MATH] * (not is_exact)]
        barred = _FOURIER[problem.direction]
        # For 5 by 5, Winograd's tiles are 13 by 13, which lose far more bits than those for 3 by 3.
        if is_half or min(problem.w[:2]) < WIDE or problem.w[2:] != (3, 3):
            barred += _WINOGRAD[problem.direction]
        choices, count, size, methods = (Choice * 16)(), c_int(), c_size_t(), list[Method]()
        dnn.call("cudnnSetConvolutionMathType", self._sweep, CUDNN_FMA_MATH if is_exact else asked)
        if dnn.status_of(f"{name}Algorithm_v7", *described, len(choices), byref(count), choices):
            return []
        for x in choices[: count.value]:
            if x.status or x.determinism != CUDNN_DETERMINISTIC:
                continue
            if x.algo in barred or x.mathType not in allowed:
                continue
            kind = CUDNN_FMA_MATH if is_exact else x.mathType
            dnn.call("cudnnSetConvolutionMathType", self._sweep, kind)
            status = dnn.status_of(f"{name}WorkspaceSize", *described, x.algo, byref(size))
            if not status and size.value <= MOST_WORKSPACE:
                methods.append(Method(x.algo, kind, size.value))
        return methods

    def __call__(self, *arrays: DeviceArray) -> None:
        """An estimate is no promise: a method that cuDNN then refuses gives way to the next."""
        name = f"cudnnConvolution{self._problem.direction}"
        with lock:
            while status := self._start(name, self.methods[0], arrays):
                if status - status % 1000 != CUDNN_STATUS_NOT_SUPPORTED or len(self.methods) == 1:
                    check(name, status)
                del self.methods[0]

    def _start(self, name: str, method: Method, arrays: Sequence[DeviceArray]) -> int:
        dnn, (a, b, out) = self._dnn, self._described
        a_at, b_at, out_at = (arrays[i].address for i in self._order)
        dnn.gpu.submit()  # first, as what was held back may use this descriptor
        workspace = dnn.gpu.pool.take(method.workspace)
        dnn.call("cudnnSetConvolutionMathType", self._sweep, method.math_type)
        return dnn.queue(
            name, self._one, a, a_at, b, b_at, self._sweep, method.algorithm,
            workspace.address, method.workspace, self._zero, out, out_at,
        )  # fmt: skip


class Cudnn(Library):
    """Its algorithms give the same result on every run."""

    name, prototypes, creator = "cuDNN", PROTOTYPES, "cudnnCreate"
    short_of_memory = (
        CUDNN_STATUS_NOT_INITIALIZED,
        *range(CUDNN_STATUS_INTERNAL_ERROR, CUDNN_STATUS_EXECUTION_FAILED + 1000),
    )

    def __init__(self, gpu: Gpu, library: Any) -> None:
        super().__init__(gpu, library)
        self.convolver = functools.lru_cache(maxsize=1024)(self._convolver)

    def use(self, stream: int) -> None:
        self.call("cudnnSetStream", self.handle, stream)

    @first_use()
    def _convolver(self, problem: Problem) -> Convolver | None:
        """None if cuDNN cannot do it."""
        if not _is_described(problem):
            return None
        first = Convolver(self, problem, channels_last=False)
        suits_tensor_cores = problem.dtype in dtypes.HALF and problem.geometry.groups == 1
        if first.methods and (first.uses_tensor_cores or not suits_tensor_cores):
            return first
        # Some versions have bfloat16, or have it on the tensor cores, in this layout alone.
        second = Convolver(self, problem, channels_last=True)
        best = second if second.uses_tensor_cores or not first.methods else first
        return best if best.methods else None


def _is_described(problem: Problem) -> bool:
    """cuDNN counts in 32 bits, has no empty arrays, and pads both ends of an axis alike."""
    if not all(0 < math.prod(shape) < 2**31 for shape in problem[2:5]):
        return False
    axes = zip(problem.x[2:], problem.w[2:], problem.y[2:], *problem.geometry[:3], strict=True)
    return all(
        places == (length + 2 * padding - (taps - 1) * dilation - 1) // stride + 1
        and 0 <= padding < 2**30
        and max(stride, dilation) < 2**31
        for length, taps, places, stride, padding, dilation in axes
    )
