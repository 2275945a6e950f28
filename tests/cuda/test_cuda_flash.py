"""Half-precision attention, against NumPy in float64.

A block takes 64 or 128 rows, and a tile has 32 or 64. The lengths here cross those edges.
"""

import math

import numpy as np
import pytest
from support import eps, numpy_dtype, placed, sample

import minitensor as mt
from minitensor.core.plan import plans
from minitensor.machinery.cuda import tensor_cores
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.nn import functional as F


def test_the_registers_of_a_product_are_those_of_the_ptx_manual():
    """Its formulas for mma.m16n8k16 give the row and column of a lane's element i."""
    rng, i = np.random.default_rng(0), np.arange(8)
    a, b, c = (rng.integers(-9, 9, shape).astype("f") for shape in [(16, 16), (16, 8), (16, 8)])
    group, within = np.arange(32)[:, None] >> 2, np.arange(32)[:, None] % 4
    of_a = a[group + 8 * np.isin(i, [2, 3, 6, 7]), 2 * within + (i & 1) + 8 * (i >= 4)]
    of_b = b[2 * within + (i[:4] & 1) + 8 * (i[:4] >= 2), group]
    cells = group + 8 * (i[:4] >= 2), 2 * within + (i[:4] & 1)
    factors = [x for y in (of_a, of_b) for x in y.astype("float16").view("int32").T]
    found = tensor_cores.multiplier(mt.float16).combine(*factors, *c[cells].T)
    assert found.T.tolist() == (c + a @ b)[cells].tolist()


@pytest.mark.parametrize(
    ("loader", "steps"),
    [(tensor_cores.load_blocks, (2, 8, 1)), (tensor_cores.load_transposed_blocks, (16, 1, 8))],
)
def test_the_registers_of_a_load_are_those_of_cutlass(loader, steps):
    """For ldmatrix.x4, it has a step for a lane's place in its group, its group, and a half."""
    rows = np.zeros(32, "complex128").view("int16")  # which is aligned
    rows[:] = np.arange(256)
    found = loader.combine(rows.ctypes.data + 16 * np.arange(32)).view("int16").reshape(4, 8, 4, 2)
    block, group, within, half = np.indices(found.shape)
    assert (found == 64 * block + steps[0] * within + steps[1] * group + steps[2] * half).all()


def by_definition(query, key, value, grad, is_causal=False, dropout_p=0, scale=None, mask=0):
    """The result and the three gradients. A group of the query's heads shares each of the key's."""
    q, k, v, grad = (x.astype(float) for x in (query, key, value, grad))
    group = q.shape[-3] // k.shape[-3]
    k, v, scale = k.repeat(group, -3), v.repeat(group, -3), scale or q.shape[-1] ** -0.5
    scores = q @ k.mT * scale + mask
    scores = np.where(np.tri(*scores.shape[-2:], dtype=bool) | (not is_causal), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    mt.manual_seed(1)
    kept = (mt.rand(scores.shape).numpy() >= dropout_p) / (1 - dropout_p)
    slopes = grad @ v.mT * kept
    slopes = weights * (slopes - (weights * slopes).sum(-1, keepdims=True)) * scale
    shared = [slopes.mT @ q, (weights * kept).mT @ grad]
    shared = [x.reshape(*x.shape[:-3], -1, group, *x.shape[-2:]).sum(-3) for x in shared]
    return [weights * kept @ v, slopes @ k, *shared]


def on_device(query, key, value, grad, **options):
    """The same, and the kernels that served. The operands are tensors on the device."""
    operands = [x.detach().requires_grad_() for x in (query, key, value)]

    def both():
        mt.manual_seed(1)
        out = F.scaled_dot_product_attention(*operands, enable_gqa=True, **options)
        return [out, *mt.autograd.grad(out, operands, grad)]

    report = mt.explain(both)
    assert {x.dtype for x in report.result} == {query.dtype}
    kernels = [step.kernel for step in report.steps if "attention" in step.op]
    return [x.astype("float64", device="cpu").detach().numpy() for x in report.result], kernels


def drawn(dtype, queries, keys, head, heads=(1, 1)):
    rng, lengths = np.random.default_rng(0), (queries, keys, keys, queries)
    counts = heads[0], heads[1], heads[1], heads[0]
    return [
        sample(rng, (*shape, head), dtype, -2, 2) for shape in zip(counts, lengths, strict=True)
    ]


def assert_near(found, expected, dtype):
    """The weights are rounded to the dtype as well as the results."""
    for ours, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, wanted, 0, 2 * eps(dtype) * abs(wanted).max())
        assert np.linalg.norm(ours - wanted) <= eps(dtype) * np.linalg.norm(wanted)


def check(dtype, *sizes, kernel="flash_attention", **options):
    arrays = drawn(dtype, *sizes)
    found, kernels = on_device(*[placed(x, "cuda") for x in arrays], **options)
    assert kernels == [kernel, f"{kernel}_grad"]
    assert_near(found, by_definition(*arrays, **options), dtype)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(("queries", "keys"), [(150, 135), (3, 200), (70, 5), (128, 64)])
def test_any_lengths(queries, keys, is_causal):
    check("bfloat16", queries, keys, 16, is_causal=is_causal)


def test_grouped_heads_that_are_padded_and_a_scale():
    check("bfloat16", 20, 35, 8, (4, 2), scale=0.7)


@pytest.mark.parametrize("is_causal", [False, True])
def test_dropout_draws_the_cpus_numbers(is_causal):
    check("float16", 70, 75, 16, (2, 1), is_causal=is_causal, dropout_p=0.3)


@pytest.mark.parametrize(
    ("dtype", "head", "dropout_p"),
    [
        ("bfloat16", 64, 0),
        *[
            pytest.param(*case, marks=pytest.mark.sweep)
            for case in [
                *[("float16", head, 0) for head in (32, 64, 80, 128)],
                *[("bfloat16", head, 0.1) for head in (40, 96, 128)],
                ("bfloat16", 128, 0),
            ]
        ],
    ],
)
def test_each_head_size(dtype, head, dropout_p):
    check(dtype, 70, 67, head, is_causal=True, dropout_p=dropout_p)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: mt.stack([x, x], -1).flatten(-2)[..., ::2],
        lambda x: mt.concat([x, x[..., :8]], -1)[..., :16],
        lambda x: mt.concat([x, x[..., :4]], -1)[..., :16],
        lambda x: mt.concat([x[..., :1], x, x[..., :7]], -1)[..., 1:17],
        lambda x: x.transpose(0, 1).contiguous().transpose(0, 1),
        lambda x: x.flip(1).contiguous().flip(1),
    ],
    ids=["spaced", "padded", "uneven", "unaligned", "heads inside", "reversed"],
)
def test_operands_of_any_layout(view):
    arrays = drawn("bfloat16", 5, 9, 16, (2, 2))
    found, kernels = on_device(*[view(placed(x, "cuda")) for x in arrays])
    assert kernels[0] == "flash_attention"
    assert_near(found, by_definition(*arrays), "bfloat16")


def test_a_cache_that_is_not_yet_full_may_hold_anything():
    tensors = [placed(x, "cuda") for x in drawn("bfloat16", 3, 70, 16)]
    expected, _ = on_device(*tensors, is_causal=True)
    tensors[1][:, 3:] = tensors[2][:, 3:] = math.nan
    for ours, wanted in zip(on_device(*tensors, is_causal=True)[0], expected, strict=True):
        assert ours.tolist() == wanted.tolist()


def test_a_nan_reaches_only_the_queries_that_see_it():
    query, key, value, grad = drawn("bfloat16", 80, 80, 16, (2, 2))
    expected = by_definition(query, key, value, grad, is_causal=True)[0]
    value[1, 70, 3], expected[1, 70:, 3] = math.nan, math.nan
    key[0, 40], expected[0, 40:] = math.nan, math.nan
    tensors = [placed(x, "cuda") for x in (query, key, value)]
    out = F.scaled_dot_product_attention(*tensors, is_causal=True).cpu().numpy().astype(float)
    np.testing.assert_allclose(out, expected, 0, 4 * eps("bfloat16"))


def test_huge_scores_choose_one_key():
    query, key, value, grad = drawn("bfloat16", 4, 9, 16)
    query, key = (x * numpy_dtype("bfloat16").type(3e6) for x in (query, key))
    expected = by_definition(query, key, value, grad, scale=0.3)
    found, _ = on_device(*[placed(x, "cuda") for x in (query, key, value, grad)], scale=0.3)
    assert_near(found[::3], expected[::3], "bfloat16")


@pytest.mark.parametrize(("head", "scale"), [(12, None), (136, None), (16, -0.3)])
def test_the_plain_kernel_serves_the_rest(head, scale):
    check("bfloat16", 5, 9, head, kernel="attention", scale=scale)


@pytest.mark.parametrize("mask_dtype", ["bfloat16", "float32"])
def test_a_mask_in_either_precision(mask_dtype):
    arrays, mask = drawn("bfloat16", 5, 9, 16), sample(np.random.default_rng(1), (5, 9), mask_dtype)
    found, _ = on_device(*[placed(x, "cuda") for x in arrays], attn_mask=placed(mask, "cuda"))
    assert_near(found, by_definition(*arrays, mask=mask.astype(float)), "bfloat16")


def test_a_gpu_before_ampere_takes_the_plain_kernel(monkeypatch):
    check("bfloat16", 5, 9, 12, kernel="attention")  # which loads its code, for the real GPU
    monkeypatch.setattr(driver_of(mt.Device("cuda")), "capability", (7, 5))
    plans.clear()
    check("bfloat16", 5, 9, 16, kernel="attention")
    plans.clear()
