"""What the tests share: dtypes by name, sample values, layouts and comparisons."""

import gc
import os
import subprocess
import sys
import textwrap
import tracemalloc

import ml_dtypes
import numpy as np

import minitensor as mt
from minitensor.core import memory

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGER = SIGNED + UNSIGNED
HALF = ("float16", "bfloat16")
REAL = (*HALF, "float32", "float64")
COMPLEX = ("complex64", "complex128")
FLOATING = REAL + COMPLEX
NUMERIC = INTEGER + FLOATING
ORDERED = BOOL + INTEGER + REAL
ALL = BOOL + NUMERIC


def numpy_dtype(name):
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def eps(name):
    return float(ml_dtypes.finfo(numpy_dtype(name)).eps)


def sample(rng, shape, name, low=-3.0, high=3.0):
    """Random values between two bounds, as far as the dtype can hold such."""
    if name == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    if name in INTEGER:
        least = max(int(np.ceil(low)), np.iinfo(name).min)
        return np.asarray(rng.integers(least, max(int(high), least), shape, endpoint=True), name)
    values = rng.uniform(low, high, shape)
    if name in COMPLEX:
        values = values + 1j * rng.uniform(low, high, shape)
    return np.asarray(values).astype(numpy_dtype(name))


def widened(array):
    """Floats in double precision, for computing expected values."""
    array = np.asarray(array)
    return array.astype(
        {"f": np.float64, "V": np.float64, "c": np.complex128}.get(array.dtype.kind, array.dtype)
    )


def _spaced(array):
    """Every other element of a larger array, backwards along each axis."""
    room = np.zeros([2 * n + 1 for n in array.shape], array.dtype)
    view = room[(*[slice(-2, None, -2) if n else slice(0, 0) for n in array.shape], ...)]
    view[...] = array
    return view


LAYOUTS = {
    "contiguous": lambda array: array.copy(),
    "transposed": lambda array: array.copy(order="F"),
    "spaced": _spaced,
}


def placed(array, device):
    """A tensor on a device, with the array's own strides."""
    if device == "cpu" or array.flags.c_contiguous:
        return mt.asarray(array, device=device)
    if array.base is None:
        return mt.asarray(array.T, device=device).permute(*reversed(range(array.ndim)))
    return mt.asarray(array.base, device=device)[(slice(-2, None, -2),) * array.ndim]


def assert_close(actual, expected, name=None, ulps=4, scale=0.0):
    """Equal shapes and integers; floats within some ulps of the value, plus those of `scale`."""
    name = name or str(actual.dtype)
    assert str(actual.dtype) == name
    got, expected = widened(actual.cpu().numpy()), np.asarray(expected)
    assert got.shape == expected.shape
    if name not in FLOATING:
        np.testing.assert_array_equal(got, expected.astype(name))
        return
    with np.errstate(all="ignore"):
        rounded = widened(expected.astype(numpy_dtype(name)))
    tiny = float(ml_dtypes.finfo(numpy_dtype(name)).smallest_subnormal)
    np.testing.assert_allclose(got, rounded, ulps * eps(name), max(ulps * eps(name) * scale, tiny))


def leaf(values, dtype="float64"):
    return mt.tensor(values, dtype=dtype, requires_grad=True)


def kept_by(step, length, pool=memory.__file__):
    """The bytes that a step keeps for a length that is new, apart from what `pool`'s files made.

    It is the least of three lengths, since now and then any step makes a cache's dict grow.
    """

    def kept(length):
        gc.collect()
        tracemalloc.start()
        try:
            step(length)
            gc.collect()
            snapshot = tracemalloc.take_snapshot()
        finally:
            tracemalloc.stop()
        left = snapshot.filter_traces([tracemalloc.Filter(False, pool)])
        return sum(trace.size for trace in left.traces)

    step(length)
    return min(kept(length + more) for more in (4, 8, 12))


def python(code, **environment):
    """Start a new interpreter on some code."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, env={**os.environ, **environment}, text=True, **pipes)


def output_of(process):
    """What a process printed. It must end well."""
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output.strip()
