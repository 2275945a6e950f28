"""The vectorised formulas over their whole ranges, in units of the last place."""

import math

import mpmath
import numpy as np
import pytest
from scipy import special
from support import assert_close

import minitensor as mt

ELEMENTARY = "asin acos atan sinh cosh atanh expm1 log1p log2 log10".split()  # noqa: SIM905
# The float32 values that lie nearest to a multiple of π / 2, and some edges.
AWKWARD = [16367173 * 2.0**72, 252.898209, math.pi, 0.0, -0.0, 1.0, -1.0, 89.0, math.inf, math.nan]


def spread_over(dtype, count):
    rng = np.random.default_rng(0)
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    near = [rng.uniform(-r, r, count).astype(dtype) for r in (0.6, 1.5, 12, 110)]
    return np.concatenate([any_bits[np.isfinite(any_bits)], *near, np.array(AWKWARD, dtype)])


@pytest.mark.parametrize(
    ("name", "ulps"),
    [
        *((name, 2) for name in ("sin", "cos", "tan", "lgamma", "i0e", "i1")),
        *((name, 3) for name in ELEMENTARY),
        *((name, 6) for name in ("erfc", "ndtr", "erfinv", "ndtri")),
    ],
)
def test_single_precision(name, ulps):
    x = spread_over("float32", 20_000)
    reference = getattr(np, name, None) or getattr(special, name.replace("lgamma", "gammaln"))
    x = x[np.isfinite(x)] if name == "i1" else x  # where SciPy gives NaN
    with np.errstate(all="ignore"):
        exact = reference(x.astype(np.float64))
        rounded = exact.astype(np.float32)
    got, finite = getattr(mt, name)(x).numpy(), np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    assert (abs(got[finite] - exact[finite]) <= ulps * np.spacing(abs(rounded[finite]))).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", [*ELEMENTARY, "lgamma"])
def test_double_precision(name):
    x = spread_over("float64", 300)
    x = abs(x) if name == "lgamma" else x[(abs(x) < 1e4) | ("log" in name)]
    others = {"lgamma": mpmath.loggamma, "log2": lambda x: mpmath.log(x, 2)}
    reference = others.get(name) or getattr(mpmath, name)
    with mpmath.workdps(30):
        for value, got in zip(x.tolist(), getattr(mt, name)(x).tolist(), strict=True):
            if math.isfinite(got):
                exact = reference(value)
                assert abs(got - exact) <= (4 if name == "lgamma" else 3) * math.ulp(float(exact))


def test_logarithms_of_powers_of_their_base_are_whole():
    n = np.arange(1100) % 11
    assert mt.log10(np.float32(10.0**n)).tolist() == n.tolist()
    assert mt.log2(np.float32(2.0 ** (27 * n - 149))).tolist() == (27 * n - 149).tolist()


@pytest.mark.parametrize(
    ("name", "ulps"), [("fmod", 0), ("remainder", 0), ("atan2", 2), ("pow", 1)]
)
def test_pairs(name, ulps):
    x = spread_over("float32", 5000)
    edges = [y.ravel() for y in np.meshgrid(*[np.float32([*AWKWARD, -math.inf, 1e-45, 3e38])] * 2)]
    x, y = np.r_[x, edges[0]], np.r_[np.random.default_rng(1).permutation(x), edges[1]]
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.float64), y)
    got = getattr(mt, name)(x, y)
    assert_close(got, expected, ulps=ulps)
    assert (np.signbit(got.numpy()) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_powers_keep_their_signs_and_whole_values(dtype):
    bases = [*range(-9, 10), -0.0, -0.5, 0.5, math.inf, -math.inf, math.nan] * 9
    x, y = (mt.tensor(z, dtype=dtype) for z in np.meshgrid(bases, bases))
    with np.errstate(all="ignore"):
        expected = mt.tensor(np.power(*np.meshgrid(bases, bases))).to(dtype).to("float64").numpy()
    got = (x**y).to("float64").numpy()
    np.testing.assert_array_equal(got, expected)
    assert (np.signbit(got) == np.signbit(expected))[~np.isnan(expected)].all()


def test_powers_up_to_the_largest_float32():
    x = np.linspace(1, 900, 20_000, dtype=np.float32)
    assert_close(1.1 ** mt.asarray(x), float(np.float32(1.1)) ** x.astype(float), ulps=1)
    assert_close(mt.asarray(x) ** 12.75, x.astype(float) ** 12.75, ulps=1)


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_a_huge_angle_changes_none_of_its_neighbours(name):
    """Where all are small, a shorter formula serves."""
    x = spread_over("float32", 20_000)
    x, function = x[abs(x) < 2**20], getattr(mt, name)
    mixed = np.stack([x, np.full_like(x, 1e30)], 1).ravel()
    np.testing.assert_array_equal(function(x).numpy(), function(mixed).numpy()[::2])
    assert_close(function(x), getattr(np, name)(x.astype(float)), ulps=1)


@pytest.mark.parametrize("exponent", [3, 0.5, -0.5, -1, -1.5, -2, -3.0])
@pytest.mark.parametrize("count", [0, 1000])
def test_powers_with_formulas_of_their_own(exponent, count):
    x = np.r_[spread_over("float32", count), np.float32(-math.inf)]
    with np.errstate(all="ignore"):
        expected = np.float_power(x, exponent)
    assert_close(mt.asarray(x) ** exponent, expected, ulps=4)
    base = mt.tensor([0.5, 2.0], dtype="float64", requires_grad=True)
    assert mt.autograd.gradcheck(lambda x: x**exponent, base)
