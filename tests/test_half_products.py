"""Products in half precision, which are summed in float32 and rounded once; and thin ones."""

import itertools
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, numpy_dtype, output_of, python
from test_kernel_limits import GUARDS

import minitensor as mt
from minitensor.core import memory
from minitensor.core.plan import plans
from minitensor.machinery.cpu.target import Target, host
from minitensor.nn import functional as F

WAYS = ["bfloat16", "pairs", "squares", pytest.param("float16", marks=pytest.mark.slow)]
# Rows, inputs and outputs.
ONE_ROW = [(1, 4101, 37), (1, 9, 2100), (70, 33, 1)]
FEW_ROWS = [(2, 263, 501), (7, 2101, 70), (13, 256, 513), (3, 67, 4201), (49, 4134, 75)]
MANY_ROWS = [(2, 1, 600), (40, 0, 40), (101, 64, 130), (55, 803, 67), (20, 800, 33), (35, 1570, 17)]
# Queries, keys, and the sizes of a key and a value.
HEADS = [(71, 101, 33, 17), (64, 64, 32, 64), (2, 801, 24, 19)]


@pytest.fixture(params=WAYS)
def dtype(request, monkeypatch):
    """bfloat16 is multiplied in all its forms, whichever suits this processor."""
    # With no matrix unit, vectors stand in. But where the system withholds one, it is left alone.
    may_square = host().multiplies_squares or not host().has("amx-bf16")
    monkeypatch.setattr(Target, "multiplies_squares", request.param == "squares" and may_square)
    monkeypatch.setattr(Target, "multiplies_pairs", request.param == "pairs")
    plans.clear()
    yield "float16" if request.param == "float16" else "bfloat16"
    plans.clear()


def drawn(dtype, *shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(numpy_dtype(dtype)) for shape in shapes]


def layouts(x, placed=np.asarray):
    """By rows, by columns, and with neither dense."""
    return placed(x), placed(x.mT.copy()).mT, placed(np.repeat(x, 2, -1))[..., 1::2]


def check_linear(dtype, m, k, n, placed=np.asarray):
    x, weight, bias = drawn(dtype, (m, k), (n, k), (n,))
    exact = x.astype(float) @ weight.astype(float).T
    tolerance = (16, k**0.5) if dtype == "float32" else (1.01, 0.1)
    for a, b in itertools.product(layouts(x, placed), layouts(weight, placed)):
        assert_close(F.linear(a, b, placed(bias)), exact + bias.astype(float), dtype, *tolerance)
    assert_close(mt.matmul(x, weight.T), exact, dtype, *tolerance)


@pytest.mark.parametrize("sizes", ONE_ROW + FEW_ROWS + MANY_ROWS, ids=str)
def test_linear(dtype, sizes):
    check_linear(dtype, *sizes)


@pytest.mark.parametrize("sizes", FEW_ROWS, ids=str)
def test_a_few_rows_in_float32(sizes):
    check_linear("float32", *sizes)


def check_every_value(dtype):
    """Widening is exact, and narrowing goes to the nearest, or on a tie to the even one."""
    values = np.arange(1 << 16, dtype=np.uint16).view(numpy_dtype(dtype))
    factors = np.array([1, 1.5, 1.25, -3, 0.3, 1.001, 2.0**-5], values.dtype)
    with np.errstate(all="ignore"):
        exact = values.astype(float)[:, None] * factors.astype(float)
        expected = exact.astype(values.dtype).astype(float)
        # A dot product of pairs may take a subnormal number for 0.
        tiny = (abs(exact) < 2.0**-126) | (abs(exact[:, :1]) < 2.0**-126)
    found = mt.matmul(values[:, None], factors[None]).to(mt.float64).numpy()
    np.testing.assert_array_equal(np.where(tiny & (found == 0), expected, found), expected)


def test_every_value_is_converted_as_numpy_does(dtype):
    check_every_value(dtype)


@pytest.mark.parametrize("sizes", [(40, 38, 50), (9, 262, 530)], ids=str)
def test_an_infinity_stays_in_its_own_sums(dtype, sizes):
    """A sum that is padded to a whole step must not meet its neighbours' terms, even times 0."""
    m, k, n = sizes
    x, weight = (np.ones((rows, k), numpy_dtype(dtype)) for rows in (m, n))
    x[3, 0] = x[5, -1] = weight[7, 0] = weight[34, -1] = np.inf
    expected = np.full((m, n), float(k))
    expected[[3, 5]] = expected[:, [7, 34]] = np.inf
    for a, b in itertools.product(layouts(x), layouts(weight)):
        assert F.linear(a, b).tolist() == expected.tolist()


def test_a_small_product_is_rounded_once_with_its_bias():
    x, weight = mt.tensor([[256.0, 1.0]]).to("bfloat16"), mt.ones(1, 2, dtype="bfloat16")
    assert F.linear(x, weight, -x[0, :1]).tolist() == [[1]]


@pytest.mark.parametrize(
    "sizes", [(1, 700, 900), (5, 700, 900), (130, 803, 300), (70, 1601, 90)], ids=str
)
def test_the_bits_depend_on_neither_the_threads_nor_compiling(dtype, sizes, threads):
    m, k, n = sizes
    x, weight, added = map(mt.asarray, drawn(dtype, (m, k), (n, k), (m, n)))

    def layer(w):
        return F.linear(x, w) + added

    for w in (weight, weight.T.contiguous().T):
        found = []
        for count in (1, 3, 2):
            threads(count)
            found.append(layer(w))
        compiled = mt.compile(layer, strict=True)
        found += [compiled(w), compiled(w)]
        assert [step.op for step in mt.explain(compiled, w).steps] == ["fused(matmul, add)"]
        assert all(mt.all(y == found[0]) for y in found)


@pytest.mark.parametrize("rows", [1, 4, 40])
def test_no_operand_is_widened_whole(dtype, rows):
    x, weight = (mt.asarray(np.ones((n, 512), numpy_dtype(dtype))) for n in (rows, 4096))

    def work():
        return F.linear(x, weight), F.scaled_dot_product_attention(x, weight, weight)

    work()
    memory.release_idle()
    tracemalloc.start()
    try:
        work()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * weight.size  # a float32 copy would take twice that


@pytest.mark.parametrize("sizes", [(1, 9, 7), (7, 19, 18), (34, 37, 5)], ids=str)
def test_linear_as_plain_python(dtype, sizes, python_kernels):
    check_linear(dtype, *sizes)


def attention_and_gradients(q, k, v, added, seed):
    """In float64. A query that sees no key gives zeros."""
    q, k, v, seed = (x.astype(float) for x in (q, k, v, seed))
    scale = q.shape[-1] ** -0.5
    powers = np.exp(q @ k.mT * scale + added)
    weights = powers / np.maximum(powers.sum(-1, keepdims=True), 1e-300)
    slopes = seed @ v.mT
    slopes = scale * weights * (slopes - (slopes * weights).sum(-1, keepdims=True))
    return weights @ v, slopes @ k, slopes.mT @ q, weights.mT @ seed


def check_attention(dtype, queries, keys, depth, width, hiding, placed=np.asarray):
    shapes = (2, queries, depth), (2, keys, depth), (2, keys, width), (2, queries, width)
    q, k, v, seed, added = drawn(dtype, *shapes, (queries, keys))
    rng, options = np.random.default_rng(1), {}
    seen = (rng.random(added.shape) < 0.8) & (np.arange(keys) < keys - 3)
    if hiding == "causal":
        seen, options = np.tri(queries, keys, dtype=bool), {"is_causal": True}
    elif hiding == "mask":
        seen[1:2], options = False, {"attn_mask": seen}
    elif hiding == "added":
        options = {"attn_mask": np.where(seen, added, -np.inf).astype(added.dtype)}
    added = options["attn_mask"].astype(float) if hiding == "added" else np.where(seen, 0, -np.inf)
    wanted = attention_and_gradients(q, k, v, added if hiding else 0, seed)
    if hiding:
        k[:, ~seen.any(0)], v[:, ~seen.any(0)] = np.nan, np.inf
    for layout in range(3):
        operands = [mt.asarray(layouts(x, placed)[layout]).requires_grad_() for x in (q, k, v)]
        out = F.scaled_dot_product_attention(*operands, **options)
        found = out, *mt.autograd.grad(out, operands, mt.asarray(layouts(seed, placed)[layout]))
        for actual, expected in zip(found, wanted, strict=True):
            ulps = 16 if dtype == "float32" else 1.01
            assert_close(actual.detach(), expected, dtype, ulps, np.abs(expected).max())


@pytest.mark.parametrize("hiding", [None, "causal", "mask", "added"])
@pytest.mark.parametrize("sizes", HEADS, ids=str)
def test_attention(dtype, sizes, hiding):
    check_attention(dtype, *sizes, hiding)


@pytest.mark.parametrize("queries", [1, 5])
def test_attention_as_plain_python(dtype, queries, python_kernels):
    check_attention(dtype, queries, 9, 3, 2, "added")


@pytest.mark.parametrize("hiding", [None, "causal", "mask", "added"])
def test_a_few_queries_in_float32(hiding):
    check_attention("float32", 2, 900, 40, 24, hiding)


def test_one_querys_gradient_with_huge_scores():
    q, k, v = (
        mt.asarray(x).requires_grad_() for x in drawn("float32", (9, 1, 40), *[(9, 7, 40)] * 2)
    )
    (grad,) = mt.autograd.grad(F.scaled_dot_product_attention(q * 1e9, k, v).sum(), [v])
    best = (q @ k.mT).argmax(-1)
    assert grad[..., 0].tolist() == (mt.arange(7) == best).tolist()


def test_second_derivatives_of_attention_keep_the_dtype():
    (array,) = drawn("bfloat16", (5, 4))
    found = []
    for x in (mt.asarray(array).to(dtype).requires_grad_() for dtype in ("bfloat16", "float64")):
        out = F.scaled_dot_product_attention(x, x, x, is_causal=True)
        (grad,) = mt.autograd.grad(out.sum(), [x], create_graph=True)
        found += mt.autograd.grad(grad[:, 0].sum(), [x])
    assert_close(found[0], found[1].numpy(), "bfloat16", 2, 1)


def test_a_float32_mask_keeps_its_precision():
    q, v = mt.zeros(1, 1, dtype="bfloat16"), mt.tensor([[0.0], [1.0]]).to("bfloat16")
    out = F.scaled_dot_product_attention(q, v, v, mt.tensor([1000.0, 1001.0]))
    assert_close(out, [[1 / (1 + np.exp(-1))]], "bfloat16", 1)


def check_all(dtype, placed):
    for sizes in ONE_ROW + FEW_ROWS + MANY_ROWS:
        check_linear(dtype, *sizes, placed)
    for sizes in HEADS:
        check_attention(dtype, *sizes, "added", placed)
    for name in CONVOLUTIONS:
        check_convolution(name, dtype, placed)
    check_every_value(dtype)


def elsewhere(dtype, settings, **environment):
    """Run `check_all` in a new process, between pages that may not be touched."""
    code = f"""
    import sys
    sys.path.append({str(Path(__file__).parent)!r})
    from test_half_products import Target, check_all
    {settings}
    check_all({dtype!r}, placed)
    print("done")
"""
    assert output_of(python(GUARDS + code, **environment)) == "done"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_pairs_in_the_tiles_for_avx512(tmp_path):
    wide = "Target.vector_bytes, Target.registers, Target.multiplies_pairs = 64, 32, True"
    wide += "; Target.multiplies_squares = False"
    elsewhere("bfloat16", wide, MINITENSOR_CACHE_DIR=str(tmp_path))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_bfloat16_in_this_processors_own_form():
    elsewhere("bfloat16", "")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_squares_on_a_generic_processor():
    squares = "Target.multiplies_squares = True"
    elsewhere("bfloat16", squares, NUMBA_CPU_NAME="generic", NUMBA_BOUNDSCHECK="1")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for the matrix unit")
def test_bfloat16_where_the_system_refuses_the_matrix_unit():
    """Linux does while a thread's stack for signals is too small for the unit's registers."""
    code = """
    import ctypes, minitensor as mt
    from minitensor.machinery.cpu.target import host

    stack = ctypes.create_string_buffer(8192)
    described = (ctypes.c_size_t * 3)(ctypes.addressof(stack), 0, len(stack))
    assert ctypes.CDLL(None).sigaltstack(described, None) == 0
    x = mt.ones(100, 100, dtype="bfloat16")
    print(host().multiplies_squares, mt.all(x @ x == 100).item())
"""
    assert output_of(python(code)) == "False True"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_float16_on_a_generic_processor():
    elsewhere("float16", "", NUMBA_CPU_NAME="generic", NUMBA_BOUNDSCHECK="1")


# The input, the weight, and the options.
CONVOLUTIONS = {
    "odd inputs": ((3, 7, 10, 38), (21, 7, 3, 3), {"padding": 1}),
    "odd rows": ((2, 70, 9, 13), (37, 70, 3, 3), {"padding": 1}),
    "strides": ((2, 6, 17, 24), (10, 3, 2, 5), {"stride": (3, 2), "padding": 2, "groups": 2}),
    "dilation": ((2, 67, 1, 604), (9, 67, 1, 3), {"dilation": 2}),
    "one tap": ((5, 19, 4, 4), (40, 19, 1, 1), {}),
    "halving": ((3, 20, 12, 16), (70, 20, 3, 3), {"stride": 2, "padding": 1}),
    "thirds": ((2, 5, 7, 18), (9, 5, 1, 3), {"stride": (1, 3)}),
    "many bands": ((1, 3, 70, 44), (18, 3, 5, 4), {"padding": (2, 3), "dilation": (1, 2)}),
    "depthwise": ((2, 19, 8, 8), (19, 1, 3, 3), {"groups": 19}),
}


def check_convolution(name, dtype, placed=np.asarray):
    *shapes, options = CONVOLUTIONS[name]
    rng, results = np.random.default_rng(0), []
    drawn = [rng.normal(size=shape).astype(numpy_dtype(dtype)) for shape in (*shapes, shapes[1][0])]
    for precision in (dtype, "float64"):
        operands = [placed(x.astype(numpy_dtype(precision))) for x in drawn]
        operands = [mt.asarray(x).requires_grad_() for x in operands]
        report = mt.explain(lambda operands=operands: F.conv2d(*operands, **options))
        assert [step.transforms for step in report.steps] == [()]
        seed = np.random.default_rng(1).integers(-8, 8, report.result.shape) / 8
        grads = mt.autograd.grad(report.result, operands, mt.tensor(seed, dtype=precision))
        results.append([report.result.detach(), *grads])
    for got, exact in zip(*results, strict=True):
        assert_close(got, exact.numpy(), dtype, 1.01, 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_a_convolution_and_its_gradients(name, dtype):
    check_convolution(name, dtype)


@pytest.mark.slow
def test_a_convolution_as_plain_python(dtype, python_kernels):
    check_convolution("thirds", dtype)
