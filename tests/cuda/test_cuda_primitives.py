"""The primitives of `nn` on CUDA, against the CPU's in float64."""

import functools
import math

import numpy as np
import pytest
from cuda_primitives import CALLS, EVERY_KERNEL, STRIDED
from support import LAYOUTS, assert_close, kept_by, placed, sample

import minitensor as mt
from minitensor.core.plan import plans
from minitensor.machinery.cuda import jobs
from minitensor.nn import functional as F


def result_and_gradients(function, tensors):
    mt.manual_seed(1)
    out, *others = function(*[x.requires_grad_() for x in tensors])
    grad = sample(np.random.default_rng(1), out.shape[::-1], "float32", -1, 1).T  # not contiguous
    out.backward(placed(grad.astype(str(out.dtype), order="K"), str(out.device)))
    return [out, *others, *[x.grad for x in tensors]]


def reference(function, arrays):
    return [
        x.numpy()
        for x in result_and_gradients(function, [mt.tensor(x, dtype="float64") for x in arrays])
    ]


def check(name, dtype="float32", layout="contiguous"):
    function, shapes = CALLS[name]
    rng = np.random.default_rng(0)
    arrays = [sample(rng, shape, dtype, -1, 1) for shape in shapes]
    found = result_and_gradients(function, [placed(LAYOUTS[layout](x), "cuda") for x in arrays])
    for ours, expected in zip(found, reference(function, arrays), strict=True):
        assert ours.device == "cuda"
        name = "int64" if expected.dtype.kind == "i" else dtype
        assert_close(ours, expected, name, ulps=16, scale=abs(expected).max(initial=0))


@pytest.mark.parametrize("name", CALLS)
def test_values_and_gradients(name):
    check(name)


@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_in_double_precision(name):
    check(name, "float64")


@pytest.mark.parametrize("layout", ["transposed", "spaced"])
@pytest.mark.parametrize("name", STRIDED)
def test_operands_of_any_strides(name, layout):
    check(name, layout=layout)


def test_the_kernels_for_huge_arrays(monkeypatch):
    monkeypatch.setattr(jobs, "NARROW", 0)
    plans.clear()
    check("conv, strided groups")
    check("attention, masked")
    plans.clear()


def test_max_pool_takes_the_first_largest_or_the_last_nan():
    x = mt.tensor([[[1, 1, math.nan, math.nan, -math.inf, -math.inf, math.nan, 5]]], device="cuda")
    values, places = F.max_pool1d(x, 2, return_indices=True)
    assert_close(values, [[[1, math.nan, -math.inf, math.nan]]])
    assert places.tolist() == [[[0, 3, 4, 6]]]


def test_an_infinite_term_leaves_a_careful_sum_infinite():
    x = mt.tensor([[[math.inf, 1, 1]]], device="cuda")
    assert F.avg_pool1d(x, 3).item() == math.inf


def test_a_large_offset_costs_a_norm_no_digits():
    x = 2.0**20 + np.tile(np.float32([-1, 0.5, 0.5]), 1500)
    expected = (x - 2.0**20) / math.sqrt(0.5)
    assert_close(F.layer_norm(mt.tensor(x, device="cuda"), x.shape, eps=0), expected, ulps=16)


def test_a_norm_of_huge_values_does_not_overflow():
    x = mt.tensor([3e30, -3e30], device="cuda")
    for norm in (F.layer_norm, F.rms_norm):
        assert_close(norm(x, 2), [1, -1])
    x = mt.tensor([-3e38, 3e38, 3e38], device="cuda")
    assert_close(F.layer_norm(x, 3), np.array([-2, 1, 1]) / math.sqrt(2), ulps=16)


def test_long_sums_do_not_stall():
    x = mt.tensor([2.0**24, *[0] * 15, *[1] * 512], device="cuda")
    weight = mt.ones(4, 1, 1, device="cuda", requires_grad=True)
    F.conv1d(x[None, None], weight).sum().backward()
    assert weight.grad.reshape(-1).tolist() == [2**24 + 512] * 4
    assert F.avg_pool2d(x[None, None], (1, 528), divisor_override=1).item() == 2**24 + 512


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_half_precision_row_looked_up_a_thousand_times(dtype):
    table = mt.tensor([[1, 2], [3, 4]], dtype=dtype, device="cuda", requires_grad=True)
    rows = F.embedding(mt.ones(1000, dtype="int64", device="cuda"), table)
    rows.backward(mt.ones_like(rows))
    assert_close(rows, [[3, 4]] * 1000, dtype, ulps=0)
    assert_close(table.grad, [[0, 0], [1000, 1000]], dtype, ulps=0)


@pytest.mark.parametrize(("bad", "features"), [(3, 2), (-1, 2), (10**15, 2), (3, 0)])
def test_a_bad_id_is_reported_later_and_never_followed(bad, features):
    table = mt.ones(3, features, device="cuda", requires_grad=True)
    rows = F.embedding(mt.tensor([1, bad], device="cuda"), table)
    for use in (lambda: None, lambda: rows.backward(mt.ones_like(rows))):
        use()
        with pytest.raises(IndexError, match=f"id {bad} is out of range for 3 embeddings"):
            mt.cuda.synchronize()
    assert table.grad.tolist() == [[n] * features for n in (0, 1, 0)]


def test_attention_holds_no_matrix_of_scores():
    x = mt.ones(192, 2, device="cuda", requires_grad=True)
    mt.cuda.reset_peak_memory_stats()
    before = mt.cuda.memory_allocated()
    F.scaled_dot_product_attention(x, x, x, is_causal=True).sum().backward()
    assert mt.cuda.max_memory_allocated() - before < 192 * 192


@pytest.mark.parametrize("hidden", ["by a mask", "by a huge mask", "as the future"])
def test_attention_ignores_what_a_hidden_key_or_value_holds(hidden):
    """As in a cache that is not yet full. The first and the last tile of keys each have one."""
    rng, seen = np.random.default_rng(0), np.ones(70, bool)
    seen[3 if hidden == "as the future" else 66 :] = False
    seen[:64] &= hidden != "by a huge mask"
    query, key, value = (sample(rng, (n, 4), "float32", -1, 1) for n in (3, 70, 70))
    causal = hidden == "as the future"
    attend = functools.partial(F.scaled_dot_product_attention, is_causal=causal)
    expected = reference(lambda *x: [attend(*x)], [query, key[seen], value[seen]])

    value[~seen] = math.nan
    if hidden == "by a huge mask":  # which cannot outweigh a key of NaN
        mask = mt.tensor(np.where(seen, 0, -1e30), dtype="float32", device="cuda")
    else:
        key[~seen], mask = math.nan, None if causal else mt.tensor(seen, device="cuda")
    tensors = [placed(x, "cuda") for x in (query, key, value)]
    found = [x.cpu().numpy() for x in result_and_gradients(lambda *x: [attend(*x, mask)], tensors)]
    assert not np.concatenate([found[2][~seen], found[3][~seen]]).any()
    for ours, wanted in zip([*found[:2], found[2][seen], found[3][seen]], expected, strict=True):
        np.testing.assert_allclose(ours, wanted, atol=1e-6)


def test_a_nan_that_attention_sees_is_not_hidden():
    x, value = mt.ones(2, 2, device="cuda"), mt.tensor([[1, 1], [math.nan, 1]], device="cuda")
    out = F.scaled_dot_product_attention(x, x, value, is_causal=True)
    assert_close(out, [[1, 1], [math.nan, 1]])


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_an_ignored_row_of_minus_infinity_has_no_gradient(reduction):
    x = mt.tensor([[0, 0], [-math.inf] * 2], device="cuda", requires_grad=True)
    loss = F.cross_entropy(x, mt.tensor([0, -100], device="cuda"), reduction=reduction).sum()
    loss.backward()
    assert_close(loss, math.log(2))
    assert x.grad.tolist() == [[-0.5, 0.5], [0, 0]]


def test_no_plan_grows_with_its_data():
    def step(length):
        x = mt.zeros(1, 4, length, device="cuda")
        weight = mt.ones(4, 4, 3, device="cuda")
        F.conv1d(x, weight), F.max_pool1d(x, length // 2), F.adaptive_avg_pool1d(x, length // 3)
        mt.cuda.synchronize()

    def held_by_plans(length):
        return kept_by(step, length, pool="*numpy*")  # the simulator's memory

    assert held_by_plans(3000) < held_by_plans(300) + 20_000
