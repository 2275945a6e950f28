"""The built-in CPU kernels: as plain Python, on hidden NaNs, and on lengths that keep changing."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close
from test_primitives import CASES, drawn

import minitensor as mt
from minitensor.core import memory, plan
from minitensor.nn import functional as F

OTHERS = {
    "matmul": ([(13, 5), (19, 5), (19,)], F.linear, lambda a, b, bias: a @ b.T + bias),
    "row": ([(1, 6), (6, 5)], mt.matmul, np.matmul),
    "softmax": ([(2, 5)], mt.softmax, lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True)),
    "sums": ([(5, 17)], lambda x: x.sum(0) + x.sum(1).max(), lambda x: x.sum(0) + x.sum(1).max()),
    "scan": ([(3, 4)], lambda x: mt.cumulative_sum(x, axis=0), lambda x: x.cumsum(0)),
    "gather": ([(3, 4)], lambda x: x[[2, 0, 2]], lambda x: x[[2, 0, 2]]),
}


@pytest.mark.parametrize("name", [*CASES, *OTHERS])
def test_kernels_run_as_plain_python(name, python_kernels):
    shapes, function, definition = (CASES | OTHERS)[name]
    operands = drawn(shapes, "float64")
    out, arrays = function(*operands), [x.numpy() for x in operands]
    assert_close(out, definition(*arrays), ulps=8, scale=1)
    # The derivative along one direction, against a central difference.
    rng = np.random.default_rng(1)
    seed, ways = rng.normal(size=out.shape), [rng.normal(size=x.shape) for x in arrays]
    ends = [
        definition(*(x + h * v for x, v in zip(arrays, ways, strict=True))) for h in (1e-6, -1e-6)
    ]
    grads = mt.autograd.grad(out, operands, mt.tensor(seed))
    found = sum((g.numpy() * v).sum() for g, v in zip(grads, ways, strict=True))
    assert found == pytest.approx(((ends[0] - ends[1]) * seed).sum() / 2e-6, rel=1e-5)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("hiding", ["mask", "added", "causal"])
def test_attention_ignores_what_a_hidden_key_and_value_hold(hiding, create_graph):
    q, k, v = drawn([(2, 70, 8), (2, 130, 8), (2, 130, 5)], "float64")
    seen = mt.arange(130) < 70
    options = {
        "attn_mask": seen if hiding == "mask" else mt.where(seen, 0.0, -math.inf).to(q.dtype)
    }
    options = {"is_causal": True} if hiding == "causal" else options
    scores = q @ k[:, :70].mT / math.sqrt(8)
    scores = scores + mt.triu(mt.full((70, 70), -math.inf), k=1) if hiding == "causal" else scores
    expected = mt.softmax(scores) @ v[:, :70]
    wanted = [expected, *mt.autograd.grad(expected.sin().sum(), [q, k, v])]
    with mt.no_grad():
        k[:, 70:], v[:, 70:100], v[:, 100:] = math.nan, math.inf, math.nan
    out = F.scaled_dot_product_attention(q, k, v, **options)
    found = [out, *mt.autograd.grad(out.sin().sum(), [q, k, v], create_graph=create_graph)]
    for actual, reference in zip(found, wanted, strict=True):
        np.testing.assert_allclose(actual.numpy(), reference.numpy(), atol=1e-12)


def test_a_nan_spreads_only_to_the_queries_that_see_it():
    x, v = mt.randn(1, 9, 4, dtype="float64"), mt.ones(1, 9, 2, dtype="float64")
    v[0, 5, 0] = math.nan
    expected = np.ones((1, 9, 2))
    expected[0, 5:, 0] = math.nan
    np.testing.assert_allclose(F.scaled_dot_product_attention(x, x, v, is_causal=True), expected)


def test_a_weights_gradient_is_the_same_on_any_number_of_threads(threads):
    x, weight, seed = mt.randn(257, 3, 32, 32), mt.randn(8, 3, 3, 3), mt.randn(257, 8, 30, 30)
    found = []
    for count in (1, 2, 8):
        threads(count)
        found.append(mt.grad(lambda w: (F.conv2d(x, w) * seed).sum())(weight).tolist())
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(("kernel", "stride"), [(4, 4), (3, 7), (601, 1)])
def test_pooling_across_many_blocks(kernel, stride):
    (x,) = drawn([(3, 3, 2500)], "float64")
    windows = sliding_window_view(x.numpy(), kernel, 2)[:, :, ::stride]
    largest, places = F.max_pool1d(x, kernel, stride, return_indices=True)
    assert_close(largest, windows.max(3), ulps=0)
    assert_close(places, windows.argmax(3) + stride * np.arange(windows.shape[2]))
    average = F.avg_pool1d(x, kernel, stride)
    assert_close(average, windows.mean(3), ulps=8, scale=1)
    uses = np.zeros(2500)
    for start in range(0, 2500 - kernel + 1, stride):
        uses[start : start + kernel] += 1 / kernel
    assert_close(mt.autograd.grad(average.sum(), [x])[0][1, 2], uses, ulps=64, scale=1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.max_pool1d(x, 201, 1),
        lambda x: F.avg_pool1d(x, 4),
        lambda x: F.adaptive_avg_pool1d(x, 30_000),
        lambda x: F.conv1d(x, mt.ones(2, 1, 9, dtype="float64")),
        lambda x: F.conv_transpose1d(x, mt.ones(1, 2, 9, dtype="float64"), stride=2),
    ],
)
def test_no_plan_grows_with_the_data(function):
    def held(length):
        plan.plans.clear()
        tracemalloc.start()
        try:
            function(mt.ones(1, 1, length, dtype="float64", requires_grad=True)).sum().backward()
            with_plans, _ = tracemalloc.get_traced_memory()
            plan.plans.clear()
            return with_plans - tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    function(mt.ones(1, 1, 50_000, dtype="float64", requires_grad=True)).sum().backward()
    assert held(400_000) < 1.2 * held(50_000) + 10_000 < 300_000


def test_the_plans_are_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(plan, "MAX_BYTES", 1 << 18)
    weight = mt.ones(1, 400, 9, dtype="float64")  # whose table of taps alone is 28,800 bytes
    for length in range(9, 40):
        F.conv1d(mt.ones(1, 400, length, dtype="float64"), weight)
        assert sum(x.call.op.name == "convolution" for x in plan.plans.values()) <= 4


def test_sizes_that_keep_changing_settle_on_a_few_blocks():
    memory.release_idle()
    tracemalloc.start()
    try:
        for size in np.random.default_rng(0).integers(1 << 18, 1 << 20, 200).tolist():
            mt.empty(size), mt.empty(size)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 3 * 2 * 4 * (1 << 20)  # three times the most that is in use at once
