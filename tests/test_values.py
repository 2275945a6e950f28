"""Special values, empty tensors and accuracy."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from support import ALL, COMPLEX, HALF, INTEGER, REAL, assert_close, leaf, numpy_dtype, widened

import minitensor as mt
from minitensor.nn import functional as F

pytestmark = pytest.mark.usefixtures("kernels")
inf, nan = math.inf, math.nan
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1e-30, 1e30, -1e30, inf, -inf, nan]


def assert_same_kind_of_value(actual, expected, rtol):
    """Close, with NaNs in the same places and zeros of the same sign."""
    for got, wanted in ((actual.real, expected.real), (actual.imag, expected.imag)):
        np.testing.assert_allclose(got, wanted, rtol)
        np.testing.assert_array_equal(np.signbit(got[wanted == 0]), np.signbit(wanted[wanted == 0]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "name",
    [
        "exp",
        "expm1",
        "log",
        "log1p",
        "log2",
        "log10",
        "sqrt",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "floor",
        "ceil",
        "trunc",
        "round",
        "abs",
        "negative",
        "reciprocal",
    ],
)
def test_real_special_values(name, dtype):
    x = np.array(SPECIAL, dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    assert_same_kind_of_value(getattr(mt, name)(x).numpy(), expected, 1e-6)


@pytest.mark.parametrize(
    "name", ["divide", "remainder", "atan2", "hypot", "copysign", "logaddexp", "nextafter"]
)
def test_pairs_of_special_values(name):
    x, y = np.meshgrid(SPECIAL, SPECIAL)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x, y)
    assert_same_kind_of_value(getattr(mt, name)(x, y).numpy(), expected, 1e-15)


@pytest.mark.parametrize(
    "name",
    [
        "exp",
        "expm1",
        "log",
        "log1p",
        "sqrt",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
    ],
)
def test_complex_functions_far_from_one(name):
    parts = [1e-200, -1e-9, 0.7, -1.0, 1.0, 1.0000001, -30.0, 705.0, 1e200]
    z = [complex(a, b) for a, b in itertools.product(parts, parts)]
    with mpmath.workdps(700):
        expected = np.array([complex(getattr(mpmath, name)(mpmath.mpc(w))) for w in z])
    finite = np.isfinite(expected)
    got = getattr(mt, name)(np.array(z)).numpy()
    np.testing.assert_allclose(got[finite], expected[finite], 2e-15, 1e-305)


def every_kind_of_float(dtype, count=200_000):
    rng = np.random.default_rng(0)
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    near = [rng.uniform(-r, r, count).astype(dtype) for r in (1.5, 10, 110, 750)]
    return np.concatenate([any_bits[np.isfinite(any_bits)], *near])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "erf", "sigmoid"])
def test_vectorised_functions_are_within_two_ulp(name, dtype):
    x = every_kind_of_float(dtype)
    x = abs(x) if name == "log" else x
    if dtype == "float64":  # only mpmath is more precise everywhere, and it is slow
        x = x[(abs(x) < 1e4) | (name == "log")][::400]
        with mpmath.workdps(40):
            exact = [getattr(mpmath, name)(value) for value in x.tolist()]
            got = getattr(mt, name)(x).tolist()
            errors = [
                abs(a - b) / math.ulp(float(b))
                for a, b in zip(got, exact, strict=True)
                if math.isfinite(b)
            ]
    else:
        from scipy import special

        reference = {"erf": special.erf, "sigmoid": special.expit}.get(name) or getattr(np, name)
        with np.errstate(all="ignore"):
            exact = reference(x.astype(np.float64))
            rounded = exact.astype(dtype)
            got, finite = getattr(mt, name)(x).numpy(), abs(rounded) < np.finfo(dtype).max
            errors = (abs(got - exact) / np.spacing(abs(rounded)))[finite]
        np.testing.assert_array_equal(got[np.isinf(rounded)], rounded[np.isinf(rounded)])
    assert max(errors) <= 2


@pytest.mark.parametrize("dtype", HALF)
def test_half_precision_conversions_are_exact(dtype):
    every = np.arange(2**16, dtype=np.uint16).view(numpy_dtype(dtype))
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        np.testing.assert_array_equal(mt.astype(every, "float32").numpy(), wide)
        x = every_kind_of_float("float32")
        np.testing.assert_array_equal(
            widened(mt.astype(x, dtype).numpy()), widened(x.astype(every.dtype))
        )
    # Just above the middle between two neighbours, by less than a float32 can show.
    values = np.unique(wide[np.isfinite(wide) & (wide > 0)]).astype(np.float64)
    above = (values[:-1] + values[1:]) / 2 * (1 + 2.0**-40)
    for part in (slice(None), slice(0, None, 100)):
        np.testing.assert_array_equal(
            widened(mt.astype(above[part], dtype).numpy()), values[1:][part]
        )


@pytest.mark.parametrize("source", ALL)
def test_casts(source):
    x = np.array([0, 1, 2.75, 100]).astype(numpy_dtype(source))
    for target in ALL:
        if source in COMPLEX and target in INTEGER + REAL:
            with pytest.raises(mt.DTypeError, match="imaginary"):
                mt.astype(x, target)
        else:
            assert_close(
                mt.astype(x, target), widened(x).astype(numpy_dtype(target)), target, ulps=0
            )


def test_floats_that_no_integer_holds():
    x = mt.tensor([nan, inf, -1e30, -1.5, 300.0, 2.0**63], dtype="float64")
    assert x.astype("uint8").tolist() == [0, 0, 0, 255, 44, 0]
    assert x.astype("uint64").tolist() == [0, 0, 0, 2**64 - 1, 300, 2**63]


@pytest.mark.parametrize("dtype", INTEGER)
def test_integer_extremes(dtype):
    limits = np.iinfo(dtype)
    values = [
        limits.min,
        limits.min + 1,
        0,
        1,
        2,
        limits.max - 1,
        limits.max,
        *([-1, -2] if limits.min else []),
    ]
    x, y = np.meshgrid(*[np.array(values, dtype)] * 2)
    for name in [
        "add",
        "subtract",
        "multiply",
        "floor_divide",
        "remainder",
        "maximum",
        "less",
        "bitwise_right_shift",
    ]:
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(
                getattr(mt, name)(x, y), getattr(np, name)(x, y), name, strict=True
            )
    expected = [
        [pow(a, b, 2**64) if b >= 0 else int(float(a) ** (b % 2 - 2)) if a else 0 for a in values]
        for b in values
    ]
    np.testing.assert_array_equal(
        mt.pow(x, y), np.array([[n % 2**64 for n in r] for r in expected], np.uint64).astype(dtype)
    )


def test_empty_tensors():
    assert (mt.ones(2, 0) @ mt.ones(0, 2)).tolist() == [[0, 0], [0, 0]]
    assert mt.sum(mt.ones(2, 3), axis=()).shape == (2, 3)
    with pytest.raises(mt.ShapeError, match="reshape"):
        mt.zeros(1, 0, 4).reshape(1, 0, -1)
    for function in (mt.max, mt.min, mt.argmax, mt.argmin):
        with pytest.raises(mt.ShapeError, match="empty"):
            function(mt.ones(2, 0), 1)


def test_infinities_and_nans():
    z = mt.tensor(complex(inf, 0))
    assert (z + z).item() == (z - (-z)).item() == complex(inf, 0)
    assert math.isnan(mt.max(mt.tensor([1, nan])))
    assert mt.argmax(mt.tensor([3, nan, 1, 5])).item() == 1
    assert mt.logsumexp(mt.tensor([[-inf, -inf], [inf, 1]]), 1).tolist() == [-inf, inf]
    assert mt.softmax(mt.tensor([-inf, 0.0])).tolist() == [0, 1]
    assert np.isnan(mt.softmax(mt.tensor([[nan, 1.0], [-nan, 1.0]])).numpy()).all()
    assert (mt.tensor([inf, 1.0]) // mt.tensor([2.0, -inf])).tolist() == [inf, -0.0]
    assert mt.pow(mt.tensor([-inf]), 0.5).item() == inf


@pytest.mark.parametrize("shape", [(100_000,), (50_000, 2), (2, 50_000)])
def test_the_first_nan_or_tie_wins_across_segments(shape):
    x, axis = np.zeros(shape), int(np.argmax(shape))
    np.moveaxis(x, axis, 0)[[40_001, 33_000, 49_999]] = 1
    assert (mt.argmax(x, axis) == 33_000).all()
    np.moveaxis(x, axis, 0)[[45_000, 41_003]] = nan
    assert (mt.argmin(x, axis) == 41_003).all()
    assert mt.isnan(mt.max(x, axis)).all()


def test_positions_beyond_32_bits():
    x = np.zeros(2**31 + 2, np.uint8)
    x[-1] = 1
    assert mt.argmax(x).item() == 2147483649
    assert mt.asarray(x)[[2**31 + 1]].item() == 1


def test_sums_do_not_stall_or_drift():
    ones = mt.ones(20_000_000, 2)
    assert ones.mean(0).tolist() == [1, 1]
    assert mt.cumulative_sum(ones[:, 0])[-1].item() == 20_000_000
    assert (ones[:, 0] @ ones[:, 1]).item() == 20_000_000
    assert_close(mt.full((2_000_000, 2), 0.1, dtype="float64").sum(0), [200_000] * 2, ulps=512)
    for dtype in HALF:
        assert mt.ones(4096, dtype=dtype).sum().item() == 4096
        assert mt.full(100_000, 1000.0, dtype=dtype).mean().item() == 1000


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "complex64"])
def test_spreads_of_values_near_the_limit(dtype):
    top = mt.finfo(dtype).max
    x = leaf([[-top, top, top], [1, 2, 3]], dtype)
    assert_close(mt.std(x, 1).detach(), [top / 3 * 8**0.5, (2 / 3) ** 0.5])
    assert_close(mt.var(x, 1).detach(), [inf, 2 / 3])
    mt.std(x[0]).backward()
    assert_close(x.grad[0], np.array([-2, 1, 1]) / 18**0.5, ulps=8)
    assert_close(mt.var(mt.tensor([top**0.5 / 2, -(top**0.5) / 2] * 8, dtype=dtype)), top / 4)


def test_a_norm_of_small_order_does_not_overflow_on_the_way():
    assert_close(mt.linalg.vector_norm(mt.full(4, 2.0**-100), ord=0.01), 2.0**100)


def test_sums_do_not_overflow_on_the_way():
    assert_close(mt.tensor([3e38, 3e38, -3e38]).sum(), 3e38)
    assert_close(mt.tensor([3e38, 3e38]).mean(), 3e38)
    assert_close(mt.tensor([1e308, 1.5e308], dtype="float64").mean(), 1.25e308)
    for dtype, size in [
        ("float32", 1e30),
        ("float32", 1e-30),
        ("float64", 1e300),
        ("float64", 1e-300),
    ]:
        x = mt.tensor([3 * size, -4 * size], dtype=dtype)
        assert_close(mt.linalg.vector_norm(x), 5 * size)
        assert_close(mt.linalg.vector_norm(x, ord=3), 91 ** (1 / 3) * size)
        assert_close(mt.std(x), 3.5 * size)


def test_a_small_spread_about_a_large_mean():
    x = (1e6 + np.random.default_rng(0).random(999) / 4).astype(np.float32)
    assert_close(mt.var(x), x.astype(np.float64).var(), ulps=8)


def test_norm_of_a_large_vector_and_its_gradient():
    x = leaf([1e20, 1, 1], "float32")
    norm = mt.linalg.vector_norm(x)
    norm.backward()
    assert_close(norm, 1e20)
    assert_close(x.grad, [1, 1e-20, 1e-20])


@pytest.mark.parametrize("dtype", HALF)
def test_half_precision_gradients_do_not_stall(dtype):
    uses = [
        lambda w: w[mt.zeros(1000, dtype="int64")],
        lambda w: mt.stack([w[0] for _ in range(1000)]),
        lambda w: mt.stack([w * 1 for _ in range(1000)]),
        lambda w: w.broadcast_to((1000, 1)),
    ]
    for use in uses:
        assert mt.grad(lambda w, use=use: use(w).sum())(mt.ones(1, 1, dtype=dtype)).item() == 1000


def test_cross_entropy_of_large_logits():
    assert_close(F.cross_entropy(mt.tensor([[1e8, 1e8]]), mt.tensor([1])), math.log(2))
    assert_close(mt.log_softmax(mt.tensor([1e8, 1e8])), [-math.log(2)] * 2)


def test_allclose():
    x, y = np.meshgrid(*[[*SPECIAL, 1 + 5e-6, 1 + 2e-5]] * 2)
    for a, b in zip(x.flat, y.flat, strict=True):
        for equal_nan in (False, True):
            assert mt.allclose(np.array([a]), b, equal_nan=equal_nan) is np.allclose(
                a, b, equal_nan=equal_nan
            )
    assert not mt.allclose(mt.tensor([1], dtype="uint8"), mt.tensor([2], dtype="uint8"))


def test_broadcast_shapes():
    assert mt.broadcast_shapes((2, 1), (0,), ()) == (2, 0)
    assert mt.broadcast_shapes() == ()


def test_many_values_that_meet_at_one_index_do_not_drift():
    x = leaf([1.0], "float32")
    x[mt.zeros(2_000_000, dtype="int64")].mean().backward()
    assert_close(x.grad, [1.0])


def test_alternating_factors_and_large_integers():
    assert_close(mt.tile(mt.tensor([1024.0, 1 / 1024]), 5000).prod(), 1.0)
    assert_close(mt.var(10**9 + mt.arange(3)), 2 / 3, "float32")
    assert mt.tensor(np.array([nan, 2.5]), dtype="int64").tolist() == [0, 2]
