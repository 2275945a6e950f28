"""Special functions over their whole ranges, against mpmath and SciPy."""

import math

import mpmath
import numpy as np
import pytest
from scipy import special
from support import leaf

import minitensor as mt

inf, nan = math.inf, math.nan
SIZES = np.concatenate([np.geomspace(1e-300, 1e300, 61), np.geomspace(1e-3, 800, 1000)])
EDGES = np.array([0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, nan])
REALS = np.concatenate([SIZES, -SIZES[(SIZES < 1e6)], EDGES])
CHANCES = np.concatenate([np.linspace(0, 1, 999), SIZES[:30], 1 - np.geomspace(1e-16, 0.1), EDGES])


def double(values):
    return mt.tensor(values, dtype="float64")


@pytest.mark.parametrize(
    ("name", "reference", "points", "rtol", "atol"),
    [
        ("erfc", special.erfc, REALS, 2e-13, 1e-300),
        ("erfcx", special.erfcx, REALS, 2e-13, 0),
        ("ndtr", special.ndtr, REALS, 1e-12, 1e-300),
        ("log_ndtr", special.log_ndtr, REALS, 1e-12, 1e-300),
        ("erfinv", special.erfinv, np.concatenate([CHANCES, -CHANCES]), 4e-15, 0),
        ("ndtri", special.ndtri, CHANCES, 4e-15, 0),
        ("logit", special.logit, CHANCES, 4e-15, 0),
        ("entr", special.entr, REALS, 4e-15, 0),
        ("lgamma", special.gammaln, REALS, 1e-14, 1e-14),
        ("digamma", special.digamma, REALS, 1e-12, 1e-14),
        ("i0e", special.i0e, REALS, 1e-14, 0),
        ("i1e", special.i1e, REALS, 1e-14, 0),
        ("i0", special.i0, REALS[~(abs(REALS) > 700)], 1e-14, 0),
        ("i1", special.i1, REALS[~(abs(REALS) > 700)], 1e-14, 0),
    ],
)
def test_whole_range(name, reference, points, rtol, atol):
    for x in (points, points[::9], points[-len(EDGES) :]):  # compiled, and in NumPy if it can be
        np.testing.assert_allclose(getattr(mt, name)(double(x)), reference(x), rtol, atol)


@pytest.mark.parametrize(
    ("name", "at_minus_infinity", "at_infinity"),
    [
        ("erfc", 2, 0),
        ("erfcx", inf, 0),
        ("log_ndtr", -inf, 0),
        ("erfinv", nan, nan),
        ("lgamma", inf, inf),
        ("digamma", nan, inf),
        ("i0", inf, inf),
        ("i1", -inf, inf),
        ("i1e", 0, 0),
    ],
)
def test_limits(name, at_minus_infinity, at_infinity):
    result = getattr(mt, name)(mt.tensor([-inf, inf]))
    np.testing.assert_array_equal(result, [at_minus_infinity, at_infinity])


@pytest.mark.parametrize("n", [0, 1, 2, 7, 40])
def test_polygamma(n):
    points = [1e-3, 0.7, 3.0, 55.5, 1e6, -0.3, -7.6]
    expected = [float(mpmath.polygamma(n, x)) for x in points]
    np.testing.assert_allclose(mt.polygamma(n, double(points)), expected, 1e-13)


def test_zeta():
    s, q = np.meshgrid([0.5, 1, 1.001, 2, 3.5, 30, 900], [1e-3, 1, 1.01, 12, 1e7, 0, -2, -2.3])
    np.testing.assert_allclose(mt.zeta(double(s), double(q)), special.zeta(s, q), 1e-13, 1e-300)
    assert mt.zeta(2, double(-1e12 - 0.5)).item() == pytest.approx(math.pi**2)


@pytest.mark.parametrize("a", [1e-3, 0.5, 1, 3, 9.9, 10, 250, 99_000, 1e5, 1e8])
def test_incomplete_gamma(a):
    x = np.concatenate([abs(a + np.linspace(-4, 9, 27) * a**0.5), [0, 1e-9, a + 1, 3 * a, inf]])
    # SciPy's own error grows with `a`.
    np.testing.assert_allclose(mt.igamma(a, double(x)), special.gammainc(a, x), 1e-10, 1e-300)
    np.testing.assert_allclose(mt.igammac(a, double(x)), special.gammaincc(a, x), 1e-10, 1e-300)
    both, h = leaf(np.full_like(x, a)), 1e-4 * min(a, a**0.5)
    mt.igammac(both, double(x)).sum().backward()
    slopes = (special.gammaincc(a + h, x) - special.gammaincc(a - h, x)) / (2 * h)
    np.testing.assert_allclose(both.grad, slopes, 1e-5, 1e-9 / a**0.5)


def test_incomplete_gamma_at_its_edges():
    a, x = np.meshgrid([0, -1, 2, inf, nan], [0, -1, 2, inf, nan])
    np.testing.assert_allclose(mt.igamma(double(a), double(x)), special.gammainc(a, x))


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(("name", "pole"), [("xlogy", 0.0), ("xlog1py", -1.0)])
def test_a_factor_of_zero_hides_the_logarithm(name, pole):
    x, y = leaf([0.0] * 5), leaf([pole, pole - 1, inf, pole + 2, nan])
    result = getattr(mt, name)(x, y)
    np.testing.assert_array_equal(result.detach(), [0, 0, 0, 0, nan])
    result.sum().backward()
    np.testing.assert_allclose(x.grad, [0, 0, 0, math.log(2), nan])
    np.testing.assert_array_equal(y.grad, [0, 0, 0, 0, nan])


def test_logit_holds_its_operand_off_the_ends():
    x = leaf([0.0, 0.5, 1.0], "float32")
    result = mt.logit(x, 1e-9)
    np.testing.assert_allclose(result.detach(), special.logit([1e-9, 0.5, 1 - 1e-9]), 1e-6)
    result.sum().backward()
    assert x.grad.tolist() == [0, 4, 0]


@pytest.mark.parametrize(
    ("name", "reference", "x"),
    [
        ("erfcx", lambda x: mpmath.exp(x * x) * mpmath.erfc(x), 1e6),
        ("log_ndtr", lambda x: mpmath.log(mpmath.ncdf(x)), -1e3),
        ("log_ndtr", lambda x: mpmath.log1p(-mpmath.ncdf(-x)), 30.0),
        ("sinc", mpmath.sincpi, 0.0),
        ("sinc", mpmath.sincpi, 0.009),
        ("i1", lambda x: mpmath.besseli(1, x), 0.0),
        ("i0", lambda x: mpmath.besseli(0, x), -25.0),
    ],
)
def test_derivatives_where_formulas_cancel(name, reference, x):
    first = mt.grad(getattr(mt, name))
    with mpmath.workdps(50):
        for order, function in enumerate([first, mt.grad(first)], 1):
            expected = float(mpmath.diff(reference, x, order))
            tolerance = pytest.approx(expected, rel=1e-9, abs=0 if x else 1e-15)
            assert function(double(x)).item() == tolerance
