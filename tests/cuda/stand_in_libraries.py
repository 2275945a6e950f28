"""Stand-ins for cuBLAS and cuDNN, written from their reference manuals.

Each checks its arguments at once, and queues the arithmetic on its handle's stream. Where the real
one may round to TF32, this one does.
"""

import ctypes
import functools
import itertools
import math
from types import SimpleNamespace

import numpy as np
import stand_in_driver as driver
from stand_in_driver import require

CUBLAS_NOT_INITIALIZED, CUBLAS_INVALID_VALUE, CUBLAS_NOT_SUPPORTED = 1, 7, 15
CUBLAS_EXECUTION_FAILED = 13
CUDNN_BAD_PARAM, CUDNN_NOT_SUPPORTED, CUDNN_NOT_SUPPORTED_SHAPE = 2000, 3000, 3002
CUDNN_INTERNAL_ERROR, CUDNN_EXECUTION_FAILED_CUDART = 4000, 5003
HANDLE_BYTES = 1 << 16  # that must be free, to make one
# Tests change these. `error` is added to every result. `refused` is an algorithm that is estimated
# to work, and does not.
quirks = SimpleNamespace(error=0.0, bfloat16_is_channels_last=False, refused=None)
convolutions = []  # the algorithm and the kind of arithmetic of each that ran


class Thing(SimpleNamespace):
    """A handle or a descriptor."""


def create_handle(result, status):
    driver.unsafe()
    require(driver.room() >= HANDLE_BYTES, status)
    driver.made(result, Thing(context=driver.context(), stream=None, workspace=None))


def own(handle):
    found = driver.thing(handle, Thing)
    require(found.context == driver.context())
    return found


def set_stream(handle, stream):
    """For cuBLAS, this also goes back to the default workspace."""
    own(handle).stream, own(handle).workspace = stream, None


def later(handle, run, if_full):
    """A kernel is loaded when it is first needed, and a lack of room then has no status."""
    require(driver.room() >= driver.MODULE_BYTES, if_full)
    driver.queue(own(handle).stream, (lambda: None) if driver.state.is_hollow else run)


def array_at(address, dtype, shape, steps):
    require(address % dtype.itemsize == 0)
    size = dtype.itemsize * (1 + sum((n - 1) * step for n, step in zip(shape, steps, strict=True)))
    driver.owner_of(address, size)
    strides = [dtype.itemsize * step for step in steps]
    return np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address), 0, strides)


def factors(dtype, *addresses):
    """Alpha and beta, which lie on the host."""
    kind = np.dtype("float32") if dtype.itemsize == 2 else dtype
    return [np.frombuffer(ctypes.string_at(x, kind.itemsize), kind)[0] for x in addresses]


def widened(x, to_tf32):
    if to_tf32:
        x = np.array(x, order="C")
        x = ((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(x.dtype)
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def blend(out, alpha, values, beta):
    with np.errstate(all="ignore"):
        out[...] = alpha * values + quirks.error + (beta * widened(out, False) if beta else 0)


# cuBLAS

TYPES = {0: "float32", 1: "float64", 2: "float16", 4: "complex64", 5: "complex128", 14: "bfloat16"}


def set_workspace(handle, address, size):
    require(address % 256 == 0, CUBLAS_INVALID_VALUE)
    driver.owner_of(address, size)
    own(handle).workspace = address


def gemm(handle, trans_a, trans_b, m, n, k, alpha, *rest):
    """C = alpha op(A) op(B) + beta C, where op(A) is m by k, op(B) is k by n and C is m by n."""
    a, b, beta, c, (count, compute, algorithm) = rest[:4], rest[4:8], rest[8], rest[9:13], rest[13:]
    name = TYPES[c[1]]
    kinds = {"float64": [70], "complex128": [70], "float32": [68, 77], "complex64": [68, 77]}
    require((a[1], b[1], algorithm) == (c[1], c[1], -1), CUBLAS_NOT_SUPPORTED)
    require(compute in kinds.get(name, [68]), CUBLAS_NOT_SUPPORTED)
    if own(handle).workspace is None:  # it would allocate
        driver.unsafe()
    matrices = []
    for (address, _, leading, step), shape, transposed in (
        (a, (m, k), trans_a),
        (b, (k, n), trans_b),
        (c, (m, n), 0),
    ):
        rows, columns = shape[::-1] if transposed else shape
        is_valid = leading >= max(1, rows) and min(*shape, count) > 0 and transposed in (0, 1)
        require(is_valid, CUBLAS_INVALID_VALUE)
        # Element (i, j) of matrix b lies at address[b * step + i + j * leading].
        stored = array_at(address, np.dtype(name), (count, rows, columns), (step, 1, leading))
        matrices.append(stored.mT if transposed else stored)
    (left, right, out), (alpha, beta) = matrices, factors(np.dtype(name), alpha, beta)

    @np.errstate(all="ignore")
    def run():
        blend(out, alpha, widened(left, compute == 77) @ widened(right, compute == 77), beta)

    later(handle, run, CUBLAS_EXECUTION_FAILED)


CUBLAS = {
    "cublasCreate_v2": lambda result: create_handle(result, CUBLAS_NOT_INITIALIZED),
    "cublasSetMathMode": lambda handle, mode: require(own(handle) and mode == 16),
    "cublasSetStream_v2": set_stream,
    "cublasSetWorkspace_v2": set_workspace,
    "cublasGemmStridedBatchedEx": gemm,
}

# cuDNN

DATA_TYPES = {0: "float32", 1: "float64", 2: "float16", 9: "bfloat16"}
DEFAULT_MATH, TENSOR_OP_MATH, ALLOW_CONVERSION, FMA_MATH = range(4)
# Which of x, w and y a function takes, in order; and its algorithms: one by Fourier's method, one
# by Winograd's, one that adds with atomics, and the usual one.
DIRECTIONS = {
    "Forward": ("xwy", 4, 7, None, 1),
    "BackwardData": ("wyx", 2, 5, 0, 1),
    "BackwardFilter": ("xyw", 2, 5, 3, 1),
}
WORKSPACE = 1000  # bytes, that each algorithm needs


def describe(handle, kind, layout, dtype, *shape):
    require(layout in (0, 1) and dtype in DATA_TYPES and min(shape) > 0, CUDNN_BAD_PARAM)
    require(math.prod(shape) < 2**31, CUDNN_NOT_SUPPORTED)
    _, c, h, w = shape
    steps = (c * h * w, 1, w * c, c) if layout else (c * h * w, h * w, w, 1)
    found = descriptor(handle, kind)
    vars(found).update(layout=layout, dtype=DATA_TYPES[dtype], shape=shape, steps=steps)


def descriptor(handle, kind):
    found = driver.thing(handle, Thing)
    require(found.kind == kind, CUDNN_BAD_PARAM)
    return found


def describe_convolution(handle, *numbers):
    padding, stride, dilation, (mode, compute) = (numbers[i : i + 2] for i in range(0, 8, 2))
    require(min(padding) >= 0 and min(stride + dilation) > 0 and mode == 1, CUDNN_BAD_PARAM)
    options = dict(padding=padding, stride=stride, dilation=dilation, compute=DATA_TYPES[compute])
    vars(descriptor(handle, "Convolution")).update(options)


def problem(direction, a, b, convolution, out):
    """The descriptors by their roles, if they fit one another."""
    roles = zip(DIRECTIONS[direction][0], (a, b, out), strict=True)
    p = Thing(**{role: descriptor(x, "Filter" if role == "w" else "Tensor") for role, x in roles})
    c = p.convolution = descriptor(convolution, "Convolution")
    axes = zip(p.x.shape[2:], p.w.shape[2:], c.padding, c.stride, c.dilation, strict=True)
    places = [
        1 + (n + 2 * pad - ((taps - 1) * gap + 1)) // step for n, taps, pad, step, gap in axes
    ]
    require(p.y.shape == (p.x.shape[0], p.w.shape[0], *places), CUDNN_BAD_PARAM)
    require(
        p.x.shape[1] == p.w.shape[1] * c.groups and p.w.shape[0] % c.groups == 0, CUDNN_BAD_PARAM
    )
    require(p.x.dtype == p.w.dtype == p.y.dtype, CUDNN_BAD_PARAM)
    require(c.compute == ("float64" if p.x.dtype == "float64" else "float32"), CUDNN_NOT_SUPPORTED)
    require(p.x.layout == p.w.layout == p.y.layout, CUDNN_NOT_SUPPORTED)
    is_barred = quirks.bfloat16_is_channels_last and p.x.dtype == "bfloat16" and not p.x.layout
    require(not is_barred, CUDNN_NOT_SUPPORTED)
    return p


def estimates(direction, handle, a, b, convolution, out, most, count, choices):
    """The ones that we must not take come first."""
    own(handle)
    p, (_, fourier, winograd, atomic, usual) = (
        problem(direction, a, b, convolution, out),
        DIRECTIONS[direction],
    )
    asked = p.convolution.math
    listed = [
        (usual, CUDNN_NOT_SUPPORTED, 1, asked),
        (usual, 0, 1, ALLOW_CONVERSION),
        (fourier, 0, 1, asked),
        *[(atomic, 0, 0, asked)] * (atomic is not None),
        (winograd, 0, 1, asked),
        (usual, 0, 1, TENSOR_OP_MATH if p.x.dtype != "float64" else DEFAULT_MATH),
        (usual, 0, 1, DEFAULT_MATH),
    ]
    count[0] = min(most, len(listed))
    for i, row in enumerate(listed[:most]):
        choices[i].algo, choices[i].status, choices[i].determinism, choices[i].mathType = row


def workspace_size(direction, handle, a, b, convolution, out, algorithm, result):
    own(handle), problem(direction, a, b, convolution, out)
    require(algorithm in DIRECTIONS[direction][1:], CUDNN_NOT_SUPPORTED)
    result[0] = WORKSPACE


def convolve(direction, handle, alpha, a, a_at, b, b_at, convolution, algorithm, *rest):
    workspace, size, beta, out, out_at = rest
    p, roles = problem(direction, a, b, convolution, out), DIRECTIONS[direction][0]
    require(algorithm in DIRECTIONS[direction][1:] and size >= WORKSPACE, CUDNN_NOT_SUPPORTED)
    require(algorithm != quirks.refused, CUDNN_NOT_SUPPORTED_SHAPE)
    require(not any(address % 16 for address in (a_at, b_at, out_at, workspace)), CUDNN_BAD_PARAM)
    dtype, c = np.dtype(p.x.dtype), p.convolution
    arrays = {
        role: array_at(address, dtype, vars(p)[role].shape, vars(p)[role].steps)
        for role, address in zip(roles, (a_at, b_at, out_at), strict=True)
    }
    scratch = array_at(workspace, np.dtype(np.uint8), (WORKSPACE,), (1,))
    alpha, beta = factors(dtype, alpha, beta)
    to_tf32 = p.x.dtype == "float32" and c.math != FMA_MATH
    convolutions.append((algorithm, c.math))

    @np.errstate(all="ignore")
    def run():
        scratch[:] = 0xFF
        wide = {role: widened(arrays[role], to_tf32) for role in roles[:2]}
        wide[roles[2]] = np.zeros(arrays[roles[2]].shape)
        blend(arrays[roles[2]], alpha, _worked_out(roles[2], c, **wide), beta)

    later(handle, run, CUDNN_EXECUTION_FAILED_CUDART)


def _worked_out(wanted, c, x, w, y):
    """y[n, o, i, j] is the sum of w[o, k, u, v] x[n, k, i stride + u dilation - padding, ...]."""
    (top, left), (down, across) = c.padding, y.shape[2:]
    padded = np.pad(x, [(0, 0), (0, 0), (top, top), (left, left)])
    xs, ys = (z.reshape(len(z), c.groups, -1, *z.shape[2:]) for z in (padded, y))
    ws = w.reshape(c.groups, -1, *w.shape[1:])
    for u, v in itertools.product(*map(range, w.shape[2:])):
        met = xs[..., u * c.dilation[0] :: c.stride[0], v * c.dilation[1] :: c.stride[1]]
        met, taps = met[..., :down, :across], ws[..., u, v]
        if wanted == "y":
            ys += np.einsum("ngkij,gok->ngoij", met, taps)
        elif wanted == "x":
            met += np.einsum("ngoij,gok->ngkij", ys, taps)
        else:
            taps += np.einsum("ngkij,ngoij->gok", met, ys)
    inner = xs[..., top : top + x.shape[2], left : left + x.shape[3]]
    return {"x": inner.reshape(x.shape), "w": ws.reshape(w.shape), "y": ys.reshape(y.shape)}[wanted]


def _setter(name):
    return lambda handle, value: setattr(descriptor(handle, "Convolution"), name, value)


CUDNN = {
    "cudnnCreate": lambda result: create_handle(result, CUDNN_INTERNAL_ERROR),
    "cudnnSetStream": set_stream,
    "cudnnSetTensor4dDescriptor": lambda x, layout, dtype, *shape: describe(
        x, "Tensor", layout, dtype, *shape
    ),
    "cudnnSetFilter4dDescriptor": lambda x, dtype, layout, *shape: describe(
        x, "Filter", layout, dtype, *shape
    ),
    "cudnnSetConvolution2dDescriptor": describe_convolution,
    "cudnnSetConvolutionGroupCount": _setter("groups"),
    "cudnnSetConvolutionMathType": _setter("math"),
}
for kind in ("Tensor", "Filter", "Convolution"):
    CUDNN[f"cudnnCreate{kind}Descriptor"] = lambda result, kind=kind: driver.made(
        result, Thing(kind=kind, groups=1, math=DEFAULT_MATH)
    )
    CUDNN[f"cudnnDestroy{kind}Descriptor"] = lambda x, kind=kind: setattr(
        descriptor(x, kind), "kind", None
    )
for direction in DIRECTIONS:
    for name, function in [
        (f"cudnnGetConvolution{direction}Algorithm_v7", estimates),
        (f"cudnnGetConvolution{direction}WorkspaceSize", workspace_size),
        (f"cudnnConvolution{direction}", convolve),
    ]:
        CUDNN[name] = functools.partial(function, direction)
