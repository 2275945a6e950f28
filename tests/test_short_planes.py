"""Convolution, batch norm and padding, by the kernels that serve a few pixels or small planes."""

import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close

import minitensor as mt
from minitensor.nn import functional as F


def values(*shape, seed=0, dtype="float32"):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def both_ways(function, given, kernel, count):
    """The result, its gradient's seed, and the gradients. So many ops must have used a kernel."""
    leaves = [mt.tensor(x, requires_grad=True) for x in given]

    def run():
        out = function(*leaves)
        seed = values(*out.shape, seed=9, dtype=given[0].dtype)
        return out.detach(), seed, mt.autograd.grad(out, leaves, mt.tensor(seed))

    report = mt.explain(run)
    assert sum(step.kernel.startswith(kernel) for step in report.steps) == count
    return report.result


def windows(x, taps, stride, padding, dilation):
    x = np.pad(x, [(0, 0), (0, 0), *[(n, n) for n in padding]])
    reach = [(n - 1) * gap + 1 for n, gap in zip(taps, dilation, strict=True)]
    seen = sliding_window_view(x, reach, (2, 3))
    return seen[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


@pytest.mark.parametrize(
    ("image", "taps", "options"),
    [
        ((5, 2, 2), (3, 3), ((1, 1), (1, 1), (1, 1))),
        ((1, 1, 1), (3, 3), ((1, 1), (1, 1), (1, 1))),
        ((3, 4, 7), (3, 2), ((2, 3), (1, 0), (1, 2))),
        ((2, 6, 5), (2, 3), ((3, 2), (2, 1), (2, 1))),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_few_pixels_by_a_large_weight(image, taps, options, dtype):
    x = values(image[0], 101, *image[1:], dtype=dtype)
    weight, bias = values(131, 101, *taps, seed=1, dtype=dtype), values(131, seed=2, dtype=dtype)
    out, seed, (of_x, of_weight, _) = both_ways(
        lambda *given: F.conv2d(*given, *options), (x, weight, bias), "unfolded", 3
    )
    seen = windows(x.astype(np.float64), taps, *options)
    assert_close(out, np.einsum("nchwab,ocab->nohw", seen, weight) + bias[:, None, None], scale=300)
    assert_close(of_weight, np.einsum("nchwab,nohw->ocab", seen, seed), scale=30)
    places = windows(np.arange(1, x.size + 1).reshape(x.shape), taps, *options)
    shares = np.einsum("nohw,ocab->nchwab", seed.astype(np.float64), weight)
    expected = np.bincount(places.ravel(), shares.ravel(), x.size + 1)[1:].reshape(x.shape)
    assert_close(of_x, expected, scale=300)


def test_a_transposed_convolution_of_one_pixel_has_its_bias_where_no_tap_reaches():
    x, weight, bias = values(3, 200, 1, 1), values(200, 90, 2, 2, seed=1), values(90, seed=2)
    out, _, _ = both_ways(
        lambda *given: F.conv_transpose2d(*given, dilation=2), (x, weight, bias), "unfolded", 3
    )
    expected = np.zeros((3, 90, 3, 3)) + bias[:, None, None]
    expected[..., ::2, ::2] += np.einsum("nc,coab->noab", x[..., 0, 0].astype(float), weight)
    assert_close(out, expected, scale=100)


NORMED = [(7, 300), (1, 5, 31, 33), (6, 37, 2, 3), (9, 11, 7, 7), (2, 3, 1025)]


@pytest.mark.parametrize("shape", NORMED)
@pytest.mark.parametrize("training", [True, False])
def test_batch_norm(shape, training):
    channels, axes = shape[1], (0, *range(2, len(shape)))
    given = values(*shape) + 100, values(channels, seed=1), values(channels, seed=2)
    running = values(channels, seed=3) + 100, np.abs(values(channels, seed=4)) + 0.5
    out, seed, grads = both_ways(
        lambda x, *rest: F.batch_norm(x, *map(mt.tensor, running), *rest, training),
        given, "column_norm", 2 * (np.prod(shape[2:]) <= 1024),
    )  # fmt: skip
    x, seed = given[0].astype(np.float64), seed.astype(np.float64)
    weight, bias, mean, variance = (np.expand_dims(a, axes) for a in (*given[1:], *running))
    if training:
        mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    scale = (variance + 1e-5) ** -0.5
    z = (x - mean) * scale
    taken = seed.mean(axes, keepdims=True) + z * (seed * z).mean(axes, keepdims=True)
    expected = (seed - taken * training) * weight * scale, (seed * z).sum(axes), seed.sum(axes)
    # The mean, near 100, is kept in float32.
    assert_close(out, z * weight + bias, scale=200)
    for got, wanted in zip(grads, expected, strict=True):
        assert_close(got, wanted, scale=200 * np.abs(wanted).max())


def test_batch_norm_keeps_channels_apart_and_takes_any_size_of_value(threads):
    x = values(5, 40, 3, 3)
    x[:, 0], x[:, 1], x[:, 2], x[4, 3, 2, 2] = 7.3, x[:, 1] * 1e30, x[:, 2] * 1e-30, np.nan
    results = []
    for count in (1, 3):
        threads(count)
        results.append(F.batch_norm(mt.tensor(x), None, None, training=True, eps=1e-70).numpy())
    np.testing.assert_array_equal(*results)
    wide = x.astype(np.float64)
    mean, variance = (f(wide, (0, 2, 3), keepdims=True) for f in (np.mean, np.var))
    assert_close(mt.tensor(results[0]), (wide - mean) / np.sqrt(variance + 1e-70), scale=1)


@pytest.mark.parametrize("outlier", [1e6, 1e153])
def test_batch_norm_of_float64_whose_first_sample_is_an_outlier(outlier):
    x = values(20000, 3, dtype="float64")
    x[0] = outlier
    unit = x / outlier
    expected = (unit - unit.mean(0)) / np.sqrt(unit.var(0) + 1e-5 / outlier**2)
    out = F.batch_norm(mt.tensor(x), None, None, training=True)
    assert_close(out, expected, ulps=len(x))  # as for any plain sum of so many terms


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_infinite_first_sample_makes_the_running_mean_infinite(dtype):
    x, mean = values(9, 200, dtype=dtype), mt.zeros(200, dtype=dtype)
    x[0, 0] = np.inf
    F.batch_norm(mt.tensor(x), mean, mt.ones_like(mean), training=True, momentum=1.0)
    assert_close(mean, x.mean(0, np.float64), scale=1)


MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "amounts"),
    [((3, 2, 17, 40), (39, 2, 0, 16)), ((1500,), (0, 3)), ((700, 2), (1, 1, 5, 0))],
)
def test_padding(mode, shape, amounts):
    x = values(*shape)
    out, seed, (grad,) = both_ways(lambda x: F.pad(x, amounts, mode), [x], "pad", 1)
    sides = [*zip(amounts[::2], amounts[1::2], strict=True), (0, 0), (0, 0)][: x.ndim][::-1]
    np.testing.assert_array_equal(out, np.pad(x, sides, MODES[mode]))
    places = np.pad(np.arange(1, x.size + 1).reshape(shape), sides, MODES[mode])
    assert_close(grad, np.bincount(places.ravel(), seed.ravel())[1:].reshape(shape), scale=10)


def test_padding_to_a_great_length_keeps_no_table():
    F.pad(mt.zeros(2000), (0, 10))
    tracemalloc.start()
    padded = F.pad(mt.ones(10), (0, 1_000_000), "replicate")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert padded.sum() == 1_000_010
    assert peak < 1.5 * 4 * padded.size
