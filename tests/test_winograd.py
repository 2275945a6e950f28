"""Winograd's convolution gives what the definition does, where its transforms would not."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close

import minitensor as mt
from minitensor.nn import functional as F

SHAPES = (3, 70, 9, 11), (37, 70, 3, 3), (37,), (3, 37, 9, 11)


def windows(x):
    return sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))


def by_definition(x, weight, bias, seed):
    x, weight, bias, seed = (a.astype(np.float64) for a in (x, weight, bias, seed))
    with np.errstate(invalid="ignore"):
        return (
            np.einsum("nchwab,ocab->nohw", windows(x), weight) + bias[:, None, None],
            np.einsum("nohwab,ocab->nchw", windows(seed), weight[..., ::-1, ::-1]),
            np.einsum("nchwab,nohw->ocab", windows(x), seed),
        )


def computed(x, weight, bias, seed):
    x, weight = (mt.tensor(a, requires_grad=True) for a in (x, weight))

    def both_ways():
        out = F.conv2d(x, weight, mt.tensor(bias), padding=1)
        return out.detach(), *mt.autograd.grad(out, (x, weight), mt.tensor(seed))

    report = mt.explain(both_ways)
    assert sum(step.kernel.startswith("winograd") for step in report.steps) == 3
    return report.result


def operands():
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in SHAPES]


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("which", [0, 1, 3], ids=["input", "weight", "gradient"])
def test_an_infinity_or_a_nan_reaches_only_what_the_definition_says(which, value):
    given = operands()
    given[which][-1, 20, 1, 1] = given[which][0, 3, -1, -1] = value
    for got, expected in zip(computed(*given), by_definition(*given), strict=True):
        assert_close(got, expected, scale=np.abs(expected[np.isfinite(expected)]).max())


def test_values_whose_transforms_would_overflow():
    x, weight, bias, seed = operands()
    given = np.sign(x) * np.float32(2e38), weight / 1000, bias, seed / 1000
    for got, expected in zip(computed(*given), by_definition(*given), strict=True):
        assert_close(got, expected, scale=np.abs(expected).max())


def test_whole_numbers_stay_exact():
    given = [np.round(4 * a) for a in operands()]
    for got, expected in zip(computed(*given), by_definition(*given), strict=True):
        np.testing.assert_array_equal(got.numpy(), expected)


def test_the_bits_do_not_depend_on_the_number_of_threads(threads):
    results = []
    for count in (1, 3):
        threads(count)
        results.append([x.numpy().tobytes() for x in computed(*operands())])
    assert results[0] == results[1]


def test_a_compiled_step_finishes_each_output_once():
    x, _, _, residual = given = operands()
    x[0, 0, 0, 0] = np.inf
    block = mt.compile(lambda x, w, b, y: F.conv2d(x, w, b, padding=1) * 2 + y, strict=True)
    expected = by_definition(*given)[0] * 2 + residual
    for _ in range(3):
        assert_close(block(*map(mt.tensor, given)), expected, scale=200)
