"""Sorting, searching, running sums and indexed writes, against NumPy.

A block sorts a tile of 1,024, and the lengths here need from no merge of tiles to three.
"""

import math

import numpy as np
import pytest
from support import LAYOUTS, assert_close, placed, sample

import minitensor as mt
from minitensor.core.dispatch import apply
from minitensor.ops.sorting import Argsort, Searchsorted

SPECIAL = [math.nan, -0.0, 0.0, math.inf, -math.inf, -math.nan]


def with_ties(shape, dtype="float32"):
    rng = np.random.default_rng(0)
    x = rng.integers(-40, 40, shape).astype(float)
    if "float" in dtype:
        x = np.where(rng.random(shape) < 0.1, rng.choice(SPECIAL, shape), x / 4)
    return mt.tensor(x).astype(dtype).numpy()


def stable_order(x, axis, descending):
    x = x.astype(float)
    keys = (np.nan_to_num(x, posinf=1e30, neginf=-1e30), np.isnan(x).astype(float))
    return np.lexsort([-key if descending else key for key in keys], axis)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1,), 0), ((300, 7), 1), ((3, 1024), 1), ((1025,), 0), ((2, 4500), 1), ((2, 33, 3), 1)],
)
def test_a_sort_is_stable(shape, axis, descending):
    x = with_ties(shape)
    order, there = stable_order(x, axis, descending), placed(LAYOUTS["spaced"](x), "cuda")
    assert mt.argsort(there, axis, descending=descending).tolist() == order.tolist()
    found = mt.sort(there, axis, descending=descending).cpu().numpy()
    assert found.tobytes() == np.take_along_axis(x, order, axis).tobytes()


@pytest.mark.parametrize("dtype", ["bool", "int64", "bfloat16"])
def test_other_dtypes_sort(dtype):
    x = with_ties((1100,), dtype)
    assert mt.argsort(placed(x, "cuda")).tolist() == stable_order(x, 0, False).tolist()


def test_complex_numbers_go_by_their_parts():
    x = np.empty(200, np.complex64)
    x.real, x.imag = np.floor(with_ties((2, 200)) / 4)
    found = apply(Argsort(0, False), placed(x, "cuda"))
    assert found.tolist() == np.argsort(x, stable=True).tolist()


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize(("length", "k"), [(9, 0), (9, 4), (4200, 1), (4200, 50), (4200, 1500)])
def test_topk(length, k, largest):
    x = with_ties((2, length))
    found = mt.topk(placed(x, "cuda"), k, largest=largest).indices
    assert found.tolist() == stable_order(x, 1, largest)[:, :k].tolist()


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("length", [0, 1, 70])
def test_searchsorted(length, side):
    rows, values = np.sort(with_ties((3, length))), np.asfortranarray(with_ties((3, 100)))
    expected = [np.searchsorted(*pair, side).tolist() for pair in zip(rows, values, strict=True)]
    rows, values = placed(rows, "cuda"), placed(values, "cuda")
    assert apply(Searchsorted(side), rows, values).tolist() == expected
    assert mt.searchsorted(rows[1], values[1], side=side).tolist() == expected[1]


@pytest.mark.parametrize("count", [0, 1, 30])
def test_isin(count):
    x, members = np.asfortranarray(with_ties((9, 20))), with_ties((count,))
    assert (
        mt.isin(placed(x, "cuda"), placed(members, "cuda")).tolist() == np.isin(x, members).tolist()
    )


@pytest.mark.parametrize("shape", [(1, 5), (37, 3), (190, 200), (0, 2)])
def test_nonzero_and_masks(shape):
    x = np.where(np.random.default_rng(1).random(shape) < 0.6, 0, with_ties(shape)).astype("f")
    there = placed(x, "cuda")
    assert [i.tolist() for i in mt.nonzero(there.T)] == [i.tolist() for i in np.nonzero(x.T)]
    assert there[there > 1].tolist() == x[x > 1].tolist()


def test_unique():
    x = with_ties((1100,), "int64")
    for ours, expected in zip(mt.unique_all(placed(x, "cuda")), np.unique_all(x), strict=True):
        assert ours.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("reduce", "ufunc"), [("amax", np.maximum), ("amin", np.minimum), ("prod", np.multiply)]
)
def test_groups_of_any_size_are_folded(reduce, ufunc):
    rng = np.random.default_rng(0)
    index, src = rng.geometric(0.5, 4300) - 1, 2.0 ** rng.integers(-1, 2, 4300).astype("f")
    src *= 1 if reduce == "prod" else rng.normal(size=4300).astype("f")
    src[index == 3], expected = math.nan, np.ones(20, "f")
    with np.errstate(invalid="ignore"):
        ufunc.at(expected, index, src)
    given = placed(index, "cuda"), placed(src, "cuda")
    assert_close(mt.scatter_reduce(mt.ones(20, device="cuda"), 0, *given, reduce), expected, ulps=0)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((20001,), 0), ((3, 1027), 1), ((9000, 2), 0), ((2, 300, 35), 1), ((40, 5), 1)],
)
def test_running_sums(shape, axis):
    x = sample(np.random.default_rng(0), shape, "float32")
    assert_close(
        mt.cumulative_sum(placed(x, "cuda"), axis), np.cumsum(x, axis, float), "float32", ulps=1
    )


def scratch_of(function):
    before = mt.cuda.memory_allocated()
    mt.cuda.reset_peak_memory_stats()
    function()
    return mt.cuda.max_memory_allocated() - before


@pytest.mark.parametrize(
    ("shape", "key"),
    [
        ((50,), lambda i: i % 50),
        ((200_000,), lambda i: i * 1024),
        ((2000, 100), lambda i: i * 7),
        ((30, 7000), lambda i: (slice(None), i * 32)),
        ((500, 500), lambda i: (i, i % 3)),
        ((6, 40_000), lambda i: (i.reshape(5, 60)[:, :1] % 2, i.reshape(5, 60))),
    ],
)
def test_the_last_indexed_write_wins_in_little_memory(shape, key):
    index, expected = np.random.default_rng(0).integers(0, 190, 300), np.zeros(shape, "f")
    x, where = placed(expected, "cuda"), key(placed(index, "cuda"))
    values = np.arange(expected[key(index)].size, dtype="f").reshape(expected[key(index)].shape)
    expected[key(index)], there = values, placed(values, "cuda")
    assert scratch_of(lambda: x.__setitem__(where, there)) < 300 * 100
    np.testing.assert_array_equal(x.cpu().numpy(), expected)


def test_writes_along_an_axis_meet_only_in_their_own_row():
    rng, expected = np.random.default_rng(0), np.zeros((4, 900), "f")
    index, values = rng.integers(0, 9, (4, 30)), sample(rng, (4, 30), "float32")
    np.put_along_axis(expected, index, values, 1)
    found = mt.scatter(
        mt.zeros(4, 900, device="cuda"), 1, placed(index, "cuda"), placed(values, "cuda")
    )
    assert_close(found, expected, ulps=0)
