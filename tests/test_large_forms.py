"""Functions that take another way on large inputs than on the op table's small ones."""

import itertools

import numpy as np
import pytest
import scipy.linalg
import scipy.spatial
import scipy.special
from support import assert_close, leaf, output_of, python

import minitensor as mt
from minitensor.nn import functional as F


def values(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def gradients(out, *inputs):
    return mt.autograd.grad(out, inputs, mt.asarray(values(*out.shape, seed=9), dtype=out.dtype))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_scatters_keep_their_order_on_many_threads(axis, threads):
    threads(4)
    x, source = values(9, 7, 1100), values(9, 7, 1100, seed=1)
    index = np.random.default_rng(0).integers(0, 5, x.shape)
    key = list(np.indices(x.shape))
    key[axis] = index
    written, total = x.copy(), x.astype(np.float64)
    written[tuple(key)] = source
    np.add.at(total, tuple(key), source)
    np.testing.assert_array_equal(mt.scatter(x, axis, index, source), written)
    assert_close(mt.scatter_add(x, axis, index, source), total, scale=10)


@pytest.mark.parametrize(("reduce", "include_self"), [("amax", True), ("amin", False)])
def test_scattered_extremes(reduce, include_self):
    x, source = np.round(values(6, 200)), np.round(values(9, 200, seed=1))
    source[3, 4], index = np.nan, np.random.default_rng(0).integers(0, 5, source.shape)

    def results(columns):
        own = [leaf(y[:, columns], "float32") for y in (x, source)]
        out = mt.scatter_reduce(
            own[0], 0, index[:, columns], own[1], reduce, include_self=include_self
        )
        return out.detach(), *mt.autograd.grad(out.sum(), own)

    halves = results(slice(100)), results(slice(100, None))  # which are small
    for whole, *parts in zip(results(slice(None)), *halves, strict=True):
        np.testing.assert_array_equal(whole, np.concatenate(parts, 1))


@pytest.mark.parametrize("mode", ["sum", "mean"])
@pytest.mark.slow
def test_embedding_bag(mode):
    ids, offsets = np.random.default_rng(0).integers(0, 30, 700), [0, 0, 300, 301]
    table, shares = leaf(values(30, 100), "float32"), leaf(values(700), "float32")
    members = (np.searchsorted(offsets, np.arange(700), "right") - 1 == np.c_[:4]) & (ids != 2)
    weights = members * shares if mode == "sum" else members / np.c_[members.sum(1)].clip(1)
    expected = mt.asarray(weights, dtype=mt.float32) @ table[mt.asarray(ids)]
    inputs = [table, shares] if mode == "sum" else [table]
    options = {"per_sample_weights": shares} if mode == "sum" else {}
    out = F.embedding_bag(
        mt.asarray(ids), table, mt.tensor(offsets), mode=mode, padding_idx=2, **options
    )
    pairs = zip(
        [out, *gradients(out, *inputs)], [expected, *gradients(expected, *inputs)], strict=True
    )
    for got, wanted in pairs:
        assert_close(got.detach(), wanted.detach().numpy(), ulps=16, scale=30)
    with pytest.raises(IndexError, match=r"embedding_bag.*30"):
        F.embedding_bag(mt.asarray(ids + 1), table, mt.tensor(offsets), mode=mode)


@pytest.mark.slow
def test_ctc_kernels_follow_the_steps_that_second_derivatives_take():
    x = values(30, 4, 6)
    x[5, 0, 2], x[25:, 1] = -np.inf, np.nan
    x, labels = leaf(x, "float32"), mt.asarray(np.random.default_rng(0).integers(1, 6, (4, 12)))
    loss = F.ctc_loss(x, labels, [30, 25, 3, 0], [12, 0, 9, 0], zero_infinity=True)
    (by_steps,) = mt.autograd.grad(loss, [x], create_graph=True)
    assert_close(mt.autograd.grad(loss, [x])[0], by_steps.detach().numpy(), ulps=64, scale=0.1)


@pytest.mark.slow
def test_ctc_keeps_its_own_copy_of_the_lengths():
    x, frames, lengths = leaf(values(5, 1, 3), "float32"), np.array([5]), np.array([1])
    loss = F.ctc_loss(x, mt.tensor([[1]]), mt.asarray(frames), mt.asarray(lengths))
    frames[:], lengths[:] = 2, 0
    loss.backward()
    assert_close(x.grad.sum((1, 2)), np.full(5, -1.0), ulps=8)  # each frame spells one symbol


@pytest.mark.slow
def test_grid_sample_finds_the_end_of_an_axis_whose_length_float32_rounds():
    row = mt.ones(()).broadcast_to((1, 1, 1, 2**24 + 1))
    grid = mt.tensor([[[[2.0, 0.0], [0.0, 0.0]]]])
    assert F.grid_sample(row, grid).tolist() == [[[[0.0, 1.0]]]]


@pytest.mark.parametrize("shape", [(50, 50), (2, 75, 30), (30, 75), (100, 4, 4), (1100, 1)])
def test_lu(shape):
    x = values(*shape)
    for got, expected in zip(mt.linalg.lu(x), scipy.linalg.lu(x.astype(np.float64)), strict=True):
        assert_close(got, expected, ulps=256, scale=1)


@pytest.mark.slow
def test_zero_pivots():
    x = values(40, 40)
    x[:, 7] = 0
    p, lower, upper = mt.linalg.lu(x)
    assert_close(p @ lower @ upper, x, ulps=64, scale=1)
    with pytest.raises(mt.linalg.LinAlgError, match="pivot=True"):
        mt.linalg.lu(np.eye(40)[::-1], pivot=False)
    with pytest.raises(mt.linalg.LinAlgError, match="singular"):
        mt.linalg.solve_triangular(x, x, upper=True)


@pytest.mark.parametrize(("upper", "unit"), [(False, True), (True, False)])
def test_triangular_systems_with_many_right_sides(upper, unit):
    a, b = values(2, 50, 50) / 9 + np.eye(50, dtype="f") * 2, values(50, 150)
    expected = [scipy.linalg.solve_triangular(x, b, lower=not upper, unit_diagonal=unit) for x in a]
    a[..., 0, 1] = a[..., 0, 1] if upper else np.nan  # the other triangle is never read
    found = mt.linalg.solve_triangular(a, b, upper=upper, unitriangular=unit)
    assert_close(found, expected, ulps=64, scale=1)


@pytest.mark.parametrize(
    ("of_a", "of_b"), [((), (5, 4)), ((2, 1), (2, 4)), ((1, 2), (5, 1)), ((2, 1, 1), (5,))]
)
def test_right_sides_that_share_a_matrix(of_a, of_b):
    a, b = values(*of_a, 3, 3) + 4 * np.eye(3), values(*of_b, 3, 2).astype(np.float64)
    assert_close(mt.linalg.solve(a, b), np.linalg.solve(a, b), ulps=64, scale=1)


@pytest.mark.parametrize(("p", "shape"), [(2, (40, 3)), (1, (40, 3)), (1, (3, 400))])
@pytest.mark.slow
def test_distances(p, shape):
    a, b = values(*shape), values(*shape, seed=1)
    assert_close(mt.cdist(a, b, p), scipy.spatial.distance.cdist(a, b, "minkowski", p=p), ulps=8)
    assert_close(F.pdist(a, p), scipy.spatial.distance.pdist(a, "minkowski", p=p), ulps=8)


@pytest.mark.slow
def test_the_gradient_of_distances_within_a_matrix():
    x = values(40, 3)
    x[7] = x[30]
    narrow, wide = leaf(x, "float32"), leaf(x)
    (expected,) = gradients(F.pdist(wide), wide)
    assert_close(gradients(F.pdist(narrow), narrow)[0], expected.numpy(), ulps=8, scale=5)


@pytest.mark.parametrize("norm", ["backward", "forward"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_single_precision_transforms(name, norm):
    x = values(200, 100)
    expected = getattr(np.fft, name)(x.astype(np.float64), norm=norm)
    assert_close(getattr(mt.fft, name)(x, norm=norm), expected, ulps=8, scale=abs(expected).max())


def test_trapezoid_of_many_samples():
    y = values(4, 30)
    y[0, 0], y[1, -1], y[2, 5] = np.inf, np.nan, -np.inf
    assert_close(mt.trapezoid(y, dx=0.5), np.trapezoid(y.astype(np.float64), dx=0.5), scale=10)


@pytest.mark.parametrize(("n", "r"), [(9, 4), (4, 4), (3, 0), (0, 0), (0, 2), (3, 5)])
def test_combinations(n, r):
    ways = itertools.combinations, itertools.combinations_with_replacement
    for with_replacement, choose in enumerate(ways):
        found = mt.combinations(mt.arange(n), r, bool(with_replacement))
        assert found.tolist() == [list(row) for row in choose(range(n), r)]


@pytest.mark.parametrize("length", [131, 1001])
def test_products_of_long_rows(length):
    x = 1 + values(9, length) / 99
    x[1] *= np.resize(np.float32([2.0**120, -(2.0**-120)]), length)
    x[2], x[3], x[4, 5:7], x[5, -1] = 1e30, 1e-30, (np.inf, 0), np.nan
    x[2, 3], x[3, 3], x[6, :2] = 0, -np.inf, (2.0**-140, 2.0**127)
    with np.errstate(all="ignore"):
        expected = np.multiply.accumulate(x, 1, np.float64)[:, -1]
    assert_close(mt.prod(x, 1), expected)


def test_scans_of_many_rows():
    x = values(19, 60)
    x[17, 9] = np.nan
    assert_close(mt.cumulative_sum(x, 1), np.cumsum(x, 1, np.float64), scale=1)
    np.testing.assert_array_equal(mt.cummax(x, 1).values, np.maximum.accumulate(x, 1))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_gradient_of_a_running_product(axis):
    x = 1 + values(3, 5, 130) / 9
    x[1, 2, 3] = 0
    x = leaf(x, "float32")
    out = mt.cumulative_prod(x, axis)
    (by_halves,) = mt.autograd.grad(out, [x], mt.asarray(values(3, 5, 130)), create_graph=True)
    (found,) = mt.autograd.grad(out, [x], mt.asarray(values(3, 5, 130)))
    assert_close(found, by_halves.detach().numpy(), ulps=64, scale=30)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_nll_loss_of_plain_rows(reduction):
    x, labels = leaf(values(4, 3), "float32"), mt.tensor([2, -100, 0, 2])
    shares = np.float64([[0, 0, -1], [0, 0, 0], [-1, 0, 0], [0, 0, -1]])
    shares /= 3 if reduction == "mean" else 1
    loss = F.nll_loss(x, labels, reduction=reduction)
    labels[0] = 3  # which the gradient does not see
    assert_close(loss.detach(), (shares * values(4, 3)).sum(), scale=1)
    assert_close(mt.autograd.grad(loss, [x])[0], shares)
    with pytest.raises(IndexError, match="nll_loss: label 3 is out of range for 3 classes"):
        F.nll_loss(x, labels, reduction=reduction)
    nothing = F.nll_loss(x, mt.full(4, -100), reduction=reduction)
    np.testing.assert_equal(nothing.item(), np.nan if reduction == "mean" else 0)
    assert not mt.autograd.grad(nothing, [x])[0].any()


def test_normalizing_long_vectors():
    x = np.clip(values(4, 300), -3, 3) * np.float32([[1], [1e38], [1e-20], [0]])
    norms = np.linalg.norm(x.astype(np.float64), axis=1, keepdims=True)
    assert_close(F.normalize(x), x / np.maximum(norms, 1e-12))


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_a_transform_pads_an_empty_axis_with_zeros(name):
    out = getattr(mt.fft, name)(mt.ones(2, 0), n=5)
    assert len(out) == 2
    assert not out.any()


@pytest.mark.parametrize(("m", "k", "n"), [(10, 4096, 10), (3, 9001, 32), (32, 4103, 2)])
@pytest.mark.parametrize("turned", [(0, 0), (1, 1), (0, 1)])
def test_few_long_sums_in_a_matmul(m, k, n, turned, threads):
    a, b = values(m, k), values(k, n, seed=1)
    given = [mt.tensor(x.T).T if t else mt.tensor(x) for x, t in zip((a, b), turned, strict=True)]
    results = []
    for count in (1, 3):
        threads(count)
        results.append(mt.matmul(*given))
    np.testing.assert_array_equal(*results)
    assert_close(results[0], a.astype(np.float64) @ b, scale=300)


def test_few_long_sums_by_uncompiled_kernels():
    code = "import minitensor as mt; print((mt.ones(1, 2, 4099) @ mt.ones(4099, 2)).tolist())"
    printed = output_of(python(code, MINITENSOR_KERNELS="python"))
    assert printed.strip() == str([[[4099.0] * 2] * 2])


@pytest.mark.parametrize("count", [1, 400])
def test_the_gradient_of_fmod_for_its_divisor(count):
    x, y = np.tile(np.float32([[7, -7, 1, np.inf], [2, 2, 0.1, 2]]), count)
    divisor = leaf(y, "float32")
    mt.fmod(x, divisor).sum().backward()
    np.testing.assert_array_equal(divisor.grad, -np.trunc(x.astype(np.float64) / y))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_float64_sines_do_not_depend_on_their_neighbours(name):
    rng = np.random.default_rng(0)
    near = rng.uniform(-1, 1, 4000) * 2.0 ** rng.integers(-30, 29, 4000)
    near = np.concatenate([near, rng.integers(-(2**27), 2**27, 4000) * (np.pi / 2), [0.0, -0.0]])
    alone = getattr(mt, name)(mt.tensor(near))
    assert_close(alone, getattr(np, name)(near), ulps=1)
    np.testing.assert_array_equal(np.signbit(alone), np.signbit(getattr(np, name)(near)))
    far = np.resize([2.0**28, -1e22, 1e300, np.inf, np.nan], near.size)
    mixed = getattr(mt, name)(mt.tensor(np.stack([near, far], 1)))
    np.testing.assert_array_equal(mixed[:, 0], alone)
    with np.errstate(invalid="ignore"):
        assert_close(mixed[:, 1], getattr(np, name)(far), ulps=1)


@pytest.mark.parametrize("name", ["i0", "i0e", "i1", "i1e"])
def test_float32_bessel_functions_round_once(name):
    x = np.linspace(-40, 40, 20001, dtype=np.float32)
    expected = getattr(scipy.special, name)(x.astype(np.float64))
    got = getattr(mt, name)(mt.tensor(x)).numpy()
    assert (abs(got - expected) <= 0.6 * np.spacing(abs(got))).all()


def test_hypot_of_extremes():
    special = np.float32([0, 1e-45, 1e-30, 3, 2e38, np.inf, -np.inf, np.nan])
    x, y = np.meshgrid(*[np.resize(special, 64)] * 2)
    assert_close(mt.hypot(x, y), np.hypot(x.astype(np.float64), y), ulps=1)


@pytest.mark.parametrize(("name", "worst"), [("nanmax", -np.inf), ("nanmin", np.inf)])
@pytest.mark.parametrize("axis", [0, 1])
def test_extremes_that_pass_over_nan(name, worst, axis):
    x = np.where(values(70, 90, seed=1) > 0, np.nan, np.round(values(70, 90)))
    x[3], x[:, 4], x[3, 7] = np.nan, np.nan, worst
    given = leaf(x, "float32")
    out = getattr(mt, name)(given, axis)
    expected = (np.fmax if name == "nanmax" else np.fmin).reduce(x, axis, keepdims=True)
    np.testing.assert_array_equal(out.detach(), expected.squeeze(axis))
    ties = x == expected
    (grad,) = mt.autograd.grad(out, given, mt.ones_like(out))
    assert_close(grad, ties / ties.sum(axis, keepdims=True).clip(1))


def test_a_product_whose_parts_would_overflow():
    rows = np.ones((5, 4000), np.float32)
    rows[:, :1500], rows[:, 1500:3000] = 2.0**120, 2.0**-120
    rows[1, 17], rows[2, 3999], rows[3, 5], rows[4, -2:] = 0, -np.inf, np.nan, (2.0**-149, -3)
    expected = np.float32([1, 0, -np.inf, np.nan, -3 * 2.0**-149])
    np.testing.assert_array_equal(mt.prod(mt.tensor(rows), 1), expected)
