"""Kernels use raw pointers and vectors, so: the edges of memory, and other processors."""

import sys

import pytest
from support import output_of, python

from minitensor.machinery.cpu.target import host

WORK = """
    import itertools, numpy as np, minitensor as mt
    from minitensor.nn import functional as F

    def drawn(shape, dtype):
        return placed(rng.normal(size=shape).astype(dtype))

    def check(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=2e-3)

    rng = np.random.default_rng(0)
    for dtype, (m, k, n), flips in itertools.product(
        ["float32", "float64"],
        [(1, 9, 70), (70, 9, 1), (2, 1, 3), (7, 17, 23), (13, 400, 67), (190, 33, 181)],
        itertools.product([False, True], repeat=2),
    ):
        a, b = (
            drawn(shape[::-1], dtype).T if flip else drawn(shape, dtype)
            for shape, flip in zip([(m, k), (k, n)], flips)
        )
        bias = drawn(n, dtype)
        check(F.linear(a, b.T, bias), a @ b + bias)
        check(mt.matmul(a, b), a @ b)
        if dtype == "float32":
            check(mt.multiply(b, bias), b * bias)
            check(mt.tanh(a), np.tanh(a))
            check(mt.astype(a, "float16"), a)
            check(mt.softmax(a), np.exp(a) / np.exp(a).sum(1, keepdims=True))
            for axis in (0, 1):
                check(mt.sum(b, axis), b.sum(axis))
                check(mt.take(b, np.array([-1, 0]), axis), b.take([-1, 0], axis))

    # The primitives, with their gradients, against definitions made of the ops above.
    def unfolded(x, taps, stride):
        rows, columns = ((n - taps) // stride * stride + 1 for n in x.shape[2:])
        places = itertools.product(range(taps), repeat=2)
        parts = [x[..., a : a + rows : stride, b : b + columns : stride] for a, b in places]
        return mt.stack(parts, 2)

    def convolved(x, w, groups, stride):
        patches = unfolded(F.pad(x, [1] * 4), 3, stride)
        columns = patches.reshape(len(x), groups, w[0].size, -1)
        return (w.reshape(groups, -1, w[0].size) @ columns).reshape(len(x), -1, *patches.shape[3:])

    def standard(x, axes):
        return (x - x.mean(axes, keepdims=True)) / (x.var(axes, keepdims=True) + 1e-5) ** 0.5

    def recurred(x, w, u):
        weights = {"weight_ih_l0": w / 9, "weight_hh_l0": u / 17}
        return mt.nn.functional_call(mt.nn.RNN(3, len(u), bias=False), weights, (x,))[0]

    def stepped(x, w, u):
        first = mt.tanh(x[0] @ w.T / 9)
        return mt.stack([first, mt.tanh(x[1] @ w.T / 9 + first @ u.T / 17)])

    cases = [
        (
            [(3, groups * inputs, 9, 11), (groups * outputs, inputs, 3, 3)],
            lambda x, w, g=groups, s=stride: F.conv2d(x, w, None, s, 1, 1, g),
            lambda x, w, g=groups, s=stride: convolved(x, w, g, s),
        )
        for groups, inputs, outputs, stride in [
            (1, 3, 61, 1), (2, 31, 5, 2), (19, 1, 1, 2), (1, 33, 35, 1)
        ]
    ] + [
        (
            [(2, 70, 9), (2, 101, 9), (2, 101, 37)],
            F.scaled_dot_product_attention,
            lambda q, k, v: mt.softmax(q @ k.mT / 3) @ v,
        ),
        ([(2, 1, 3), (270, 3), (270, 270)], recurred, stepped),
        ([(3, 7, 9, 11)], lambda x: F.max_pool2d(x, 3, 2), lambda x: unfolded(x, 3, 2).max(2)),
        ([(5, 67)], lambda x: F.layer_norm(x, 67), lambda x: standard(x, 1)),
        ([(3, 2, 37)], lambda x: F.group_norm(x, 2), lambda x: standard(x, 2)),
    ]
    for shapes, *functions in cases:
        arrays, results = [drawn(shape, "float32") for shape in shapes], []
        for function in functions:
            operands = [mt.asarray(x).requires_grad_() for x in arrays]
            out = function(*operands)
            seed = placed(np.cos(np.arange(out.size, dtype="float32")).reshape(out.shape))
            results.append([out.detach(), *mt.autograd.grad(out, operands, mt.asarray(seed))])
        for actual, expected in zip(*results):
            check(actual, expected)
    print("done")
"""

# Every operand and result ends at, or begins at, a page that may not be touched.
GUARDS = """
    import ctypes, itertools, mmap, numpy as np
    from minitensor.core import plan

    protect, sides, blocks = ctypes.CDLL(None).mprotect, itertools.cycle([0, 1, 1, 0, 1]), []

    def guarded(shape, dtype):
        size, page = int(np.prod(shape)) * dtype.itemsize, mmap.PAGESIZE
        room = -(-size // page) * page
        blocks.append(mmap.mmap(-1, room + 2 * page))
        start = np.frombuffer(blocks[-1], np.uint8).ctypes.data
        for guard in (start, start + page + room):
            assert protect(ctypes.c_void_p(guard), ctypes.c_size_t(page), 0) == 0
        return np.ndarray(shape, dtype, blocks[-1], page + next(sides) * (room - size))

    def placed(array):
        copy = guarded(array.shape, array.dtype)
        copy[...] = array
        return copy

    plan.allocator = lambda spec: lambda: guarded(spec.shape, spec.dtype._numpy)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_no_kernel_touches_memory_outside_its_arrays():
    assert output_of(python(GUARDS + WORK, MINITENSOR_KERNELS="numba")) == "done"


@pytest.mark.slow
def test_a_generic_processor():
    code = "\n    placed = lambda array: array" + WORK
    assert (
        output_of(
            python(
                code, MINITENSOR_KERNELS="numba", NUMBA_CPU_NAME="generic", NUMBA_BOUNDSCHECK="1"
            )
        )
        == "done"
    )


@pytest.mark.skipif(not host().has("avx2"), reason="the processor cannot run AVX2")
@pytest.mark.slow
def test_avx2():
    code, features = "\n    placed = lambda array: array" + WORK, "+avx,+avx2,+fma"
    assert output_of(python(code, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=features)) == "done"


@pytest.mark.slow
def test_the_tiles_for_avx512(tmp_path):
    """LLVM splits vectors that are too wide for the processor, so this runs anywhere."""
    wide = """
    from minitensor.machinery.cpu.target import Target

    Target.vector_bytes, Target.registers = 64, 32
    placed = lambda array: array
"""
    # The cache tells processors apart by their features, which this leaves as they are.
    process = python(wide + WORK, MINITENSOR_KERNELS="numba", MINITENSOR_CACHE_DIR=str(tmp_path))
    assert output_of(process) == "done"
