"""Products in half precision, which are summed in float32 and rounded once."""

import itertools

import numpy as np
import pytest
from support import assert_close, numpy_dtype

import minitensor as mt
from minitensor.core.plan import plans
from minitensor.machinery.cpu.target import Target
from minitensor.nn import functional as F

WAYS = ["bfloat16", "pairs", pytest.param("float16", marks=pytest.mark.slow)]


@pytest.fixture(params=WAYS)
def dtype(request, monkeypatch):
    """bfloat16 is multiplied in both of its forms, whichever suits this processor."""
    monkeypatch.setattr(Target, "multiplies_pairs", request.param == "pairs")
    plans.clear()
    yield "float16" if request.param == "float16" else "bfloat16"
    plans.clear()


def drawn(dtype, *shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(numpy_dtype(dtype)) for shape in shapes]


def layouts(x):
    """By rows, by columns, and with neither dense."""
    return x, np.asfortranarray(x), np.repeat(x, 2, -1)[..., ::2]


def check_linear(dtype, m, k, n):
    x, weight, bias = drawn(dtype, (m, k), (n, k), (n,))
    exact = x.astype(float) @ weight.astype(float).T
    for a, b in itertools.product(layouts(x), layouts(weight)):
        assert_close(F.linear(a, b, bias), exact + bias.astype(float), dtype, 1.01, 0.1)
    assert_close(mt.matmul(x, weight.T), exact, dtype, 1.01, 0.1)


@pytest.mark.parametrize(
    "sizes",
    [
        *[(1, 4101, 37), (1, 9, 2100), (70, 33, 1), (2, 1, 600), (40, 0, 40), (101, 64, 130)],
        *[(55, 803, 67), (2, 263, 501), (7, 2101, 70), (13, 256, 513), (3, 67, 4201)],
    ],
    ids=str,
)
def test_linear(dtype, sizes):
    check_linear(dtype, *sizes)


@pytest.mark.parametrize("sizes", [(1, 9, 7), (7, 19, 18)], ids=str)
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


def check_attention(dtype, queries, keys, depth, width, hiding):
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
        operands = [mt.asarray(layouts(x)[layout]).requires_grad_() for x in (q, k, v)]
        out = F.scaled_dot_product_attention(*operands, **options)
        found = out, *mt.autograd.grad(out, operands, mt.asarray(layouts(seed)[layout]))
        for actual, expected in zip(found, wanted, strict=True):
            assert_close(actual.detach(), expected, dtype, 1.01, np.abs(expected).max())


@pytest.mark.parametrize("hiding", [None, "causal", "mask", "added"])
@pytest.mark.parametrize("sizes", [(71, 101, 33, 17), (64, 64, 32, 64), (2, 801, 24, 19)], ids=str)
def test_attention(dtype, sizes, hiding):
    check_attention(dtype, *sizes, hiding)


@pytest.mark.parametrize("queries", [1, 5])
def test_attention_as_plain_python(dtype, queries, python_kernels):
    check_attention(dtype, queries, 9, 3, 2, "added")
