"""Sorting and searching at sizes that reach their fast ways, with ties, NaN and extreme values."""

import numpy as np
import pytest

import minitensor as mt

SLOW = pytest.mark.slow


def awkward(dtype, shape):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        rare = [
            np.nan,
            -np.nan,
            np.inf,
            -np.inf,
            0.0,
            -0.0,
            info.max,
            1,
            1 + info.eps,
            1 - info.eps,
        ]
    else:
        info = np.iinfo(dtype)
        rare = [info.min, info.max, info.max - 1, info.min + 1]
    usual = rng.integers(0, 100, shape).astype(dtype)
    x = np.where(rng.random(shape) < 0.05, rng.choice(np.array(rare, dtype), shape), usual)
    x[0], x[1] = np.sort(x[0]), usual[1]
    return x


def order_of(x, descending):
    """By Python's sort, which is stable in both directions."""

    def order(line):
        keys = [(1, 0) if value != value else (0, value) for value in line.tolist()]
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)

    return np.apply_along_axis(order, -1, x)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64", "uint64"])
def test_argsort(dtype, descending):
    for x in (awkward(dtype, (4, 700)), awkward(dtype, (2, 1500))[1:]):
        expected = order_of(x, descending)
        np.testing.assert_array_equal(mt.argsort(x, descending=descending), expected)
        np.testing.assert_array_equal(mt.argsort(x.T, 0, descending=descending), expected.T)


DTYPES = ["float32", pytest.param("float16", marks=SLOW), pytest.param("uint64", marks=SLOW)]


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_topk(dtype, largest):
    x = awkward(dtype, (4, 700))
    for k in (1, 2, 43, 44, 700):
        expected = order_of(x, largest)[:, :k]
        values, indices = mt.topk(x, k, largest=largest)
        np.testing.assert_array_equal(indices, expected)
        np.testing.assert_array_equal(values, np.take_along_axis(x, expected, -1))
        np.testing.assert_array_equal(mt.topk(x.T, k, 0, largest).indices, expected.T)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_searchsorted(dtype, side):
    x = awkward(dtype, (4, 700))
    for line in (x[0], x[0, :0], x[0, 5:6], x[0, ::3]):
        found = mt.searchsorted(line, x, side=side)
        np.testing.assert_array_equal(found, np.searchsorted(line, x, side))


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_the_first_extreme_of_long_rows(name):
    x = awkward("float32", (3, 70_000))
    x[1, 40_000], x[1, 69_000] = -1, 100
    for rows in (x, x[:, :50], x[:, 9:500]):
        np.testing.assert_array_equal(getattr(mt, name)(rows, 1), getattr(np, name)(rows, 1))


def test_nonzero_of_three_axes():
    x = awkward("float32", (5, 30, 17))
    for got, expected in zip(mt.nonzero(x.T), np.nonzero(x.T), strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_concat_of_large_parts(axis):
    a, b = awkward("float32", (2, 50, 50, 50))
    parts = [a, b.T, np.take(a, [], axis), np.flip(b)]
    np.testing.assert_array_equal(mt.concat(parts, axis), np.concatenate(parts, axis))
    np.testing.assert_array_equal(mt.stack([a, b.T], axis + 1), np.stack([a, b.T], axis + 1))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_in_lines_of_every_short_length(side):
    x = np.tile([*np.arange(-1, 12, 0.5), np.nan], 200)
    for length in range(35):
        line = np.arange(length) // 3 * 1.0
        found = mt.searchsorted(mt.tensor(line), mt.tensor(x), side=side)
        np.testing.assert_array_equal(found, np.searchsorted(line, x, side))
