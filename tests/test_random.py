import numpy as np
import pytest
from scipy import stats
from support import FLOATING, REAL, leaf, widened

import minitensor as mt
from minitensor.distributions import Gamma
from minitensor.ops.sampling import log_standard_gamma

DRAWS = {
    "rand": lambda n, **k: mt.rand(n, **k),
    "randn": lambda n, **k: mt.randn(n, **k),
    "uniform": lambda n, **k: mt.uniform(-2, 5, (n,), **k),
    "randint": lambda n, **k: mt.randint(-(2**62), 2**63, (n,), **k),
}


@pytest.mark.usefixtures("kernels")
def test_the_stream_is_splitmix64():
    mt.manual_seed(1234567)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert mt.randint(0, 2**64, (3,), dtype="uint64").tolist() == published


@pytest.mark.parametrize("name", DRAWS)
def test_the_stream_does_not_depend_on_sizes_or_threads(name, threads):
    mt.manual_seed(5)
    pieces = mt.concat([DRAWS[name](n) for n in (0, 7, 900, 69_093)])
    threads(3)
    mt.manual_seed(5)
    np.testing.assert_array_equal(DRAWS[name](70_000), pieces)


def test_state_is_saved_and_generators_are_separate():
    own, state = mt.Generator().manual_seed(0), mt.get_rng_state()
    first = mt.randperm(50).tolist()
    assert sorted(first) == list(range(50)) != first
    assert mt.randperm(50, generator=own).tolist() == first != mt.randperm(50).tolist()
    mt.set_rng_state(state)
    with pytest.raises(mt.ShapeError):
        mt.rand(-1)
    assert mt.randperm(50).tolist() == first


def test_distributions():
    n = 100_000
    assert stats.kstest(mt.rand(n).numpy(), "uniform").pvalue > 1e-3
    assert stats.kstest(mt.uniform(-2, 5, (n,)).numpy(), stats.uniform(-2, 7).cdf).pvalue > 1e-3
    normal = mt.randn(n, dtype="float64").numpy()
    assert stats.kstest(normal, "norm").pvalue > 1e-3
    assert abs(np.corrcoef(normal[1:] ** 2, normal[:-1] ** 2)[0, 1]) < 0.015
    assert (
        stats.chisquare(np.bincount(mt.randint(-3, 4, (n,), dtype="int8").numpy() + 3)).pvalue
        > 1e-3
    )
    assert stats.kstest(DRAWS["randint"](n).numpy() / 2**62, stats.uniform(-1, 3).cdf).pvalue > 1e-3


@pytest.mark.parametrize("dtype", FLOATING)
def test_each_float_dtype(dtype):
    normal = mt.randn(100, 1000, dtype=dtype)
    assert (normal.dtype.name, normal.shape) == (dtype, (100, 1000))
    assert widened(normal.numpy()).var() == pytest.approx(1, abs=0.02)
    if dtype in REAL:
        assert 0.99 < mt.rand(100_000, dtype=dtype).max() < 1
        assert mt.uniform(100, 101, (100_000,), dtype=dtype).max() < 101


@pytest.mark.parametrize("dtype", REAL)
def test_uniform_stays_inside_bounds_that_the_dtype_lacks(dtype):
    step = mt.finfo(dtype).eps
    for low, high in [(0, 4), (-4, 0), (0.1, 0.11), (-0.31, -0.3), (1 + step / 4, 1 + 3 * step)]:
        values = widened(mt.uniform(low, high, (20_000,), dtype=dtype).numpy())
        assert low <= values.min() < values.max() < high
        span = high - low
        assert (values - low).mean() == pytest.approx(span / 2, abs=0.02 * span + step)
    assert mt.uniform(2, 2, (1,), dtype=dtype).item() == 2


@pytest.mark.parametrize(("dtype", "n"), [("bool", 2), ("bfloat16", 257), ("float16", 2049)])
def test_integers_are_drawn_only_in_a_dtype_that_holds_them(dtype, n):
    assert sorted(mt.randperm(n, dtype=dtype).tolist()) == list(range(n))
    assert mt.randint(n - 2, n, (99,), dtype=dtype).max().item() == n - 1
    with pytest.raises(OverflowError, match=f"randperm: {dtype} holds every integer only"):
        mt.randperm(n + 1, dtype=dtype)
    with pytest.raises(OverflowError, match=f"randint: {dtype} holds every integer only"):
        mt.randint(0, n + 1, (1,), dtype=dtype)


def test_multinomial():
    weights = mt.tensor([0.0, 1.0, 3.0, 0.0, 6.0])
    with_replacement = mt.multinomial(weights, 20_000, replacement=True)
    without = mt.multinomial(weights.broadcast_to((20_000, 5)), 3)
    assert (mt.sort(without) == mt.tensor([1, 2, 4])).all()
    for drawn in (with_replacement, without[:, 0]):
        counts = np.bincount(drawn.numpy())
        assert counts[0] == counts[3] == 0
        assert stats.chisquare(counts[[1, 2, 4]], [2000, 6000, 12000]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: mt.randint(3, 3, (1,)), ValueError),
        (lambda: mt.randint(0, 300, (1,), dtype="uint8"), OverflowError),
        (lambda: mt.rand(1, dtype="int32"), mt.DTypeError),
        (lambda: mt.uniform(2, 1, (1,)), ValueError),
        (lambda: mt.uniform(1.001, 1.002, (1,), dtype="bfloat16"), ValueError),
        (lambda: mt.multinomial(mt.tensor([1.0, -1.0]), 1), ValueError),
        (lambda: mt.multinomial(mt.tensor([1.0, 0.0]), 2), ValueError),
        (lambda: mt.normal(0, -1, (1,)), ValueError),
        (lambda: mt.normal(0, mt.tensor([1.0, mt.nan])), ValueError),
        (lambda: mt.normal(mt.zeros(3), 1, (2,)), mt.ShapeError),
        (lambda: mt.bernoulli(mt.tensor([0.5, 1.5])), ValueError),
        (lambda: mt.poisson(mt.tensor([mt.inf])), ValueError),
        (lambda: mt.manual_seed(1.5), TypeError),
        (lambda: mt.set_rng_state(mt.ones(2)), ValueError),
    ],
)
def test_a_bad_call_leaves_the_stream_alone(call, error):
    before = mt.get_rng_state().tolist()
    with pytest.raises(error):
        call()
    assert mt.get_rng_state().tolist() == before


def test_like_functions_take_the_form_of_a_tensor():
    x = mt.ones(40, 50, dtype="float64")
    for like, plain in [
        (lambda: mt.rand_like(x), lambda: mt.rand(x.shape, dtype=x.dtype)),
        (lambda: mt.randn_like(x, dtype="float16"), lambda: mt.randn(x.shape, dtype="float16")),
        (lambda: mt.randint_like(x, 9), lambda: mt.randint(0, 9, x.shape, dtype=x.dtype)),
        (lambda: mt.randint_like(x, -2, 9), lambda: mt.randint(-2, 9, x.shape, dtype=x.dtype)),
    ]:
        mt.manual_seed(1)
        first = like()
        mt.manual_seed(1)
        np.testing.assert_array_equal(first.numpy(), plain().numpy(), strict=True)


def test_normal():
    assert stats.kstest(mt.normal(3, 0.5, (50_000,)).numpy(), stats.norm(3, 0.5).cdf).pvalue > 1e-3
    mean, std = leaf([[1.0], [-9.0]]), leaf([0.0, 2.0, 3.0])
    drawn = mt.normal(mean, std)
    assert (drawn.shape, drawn.dtype) == ((2, 3), mt.float64)
    drawn.sum().backward()
    assert mean.grad.tolist() == [[3], [3]]
    np.testing.assert_allclose((std.grad * std).detach(), (drawn - mean).sum(0).detach())
    assert mt.normal(mt.zeros(2, dtype="bfloat16")).dtype is mt.bfloat16


def test_bernoulli():
    chances = mt.tensor([0.0, 0.01, 0.5, 1.0], dtype="bfloat16", requires_grad=True)
    drawn = mt.bernoulli(chances.broadcast_to((50_000, 4)))
    assert drawn.dtype is mt.bfloat16
    assert not drawn.requires_grad
    for count, chance in zip(drawn.sum(0, dtype="int64").tolist(), chances.tolist(), strict=True):
        assert stats.binomtest(count, 50_000, chance).pvalue > 1e-3
    assert mt.bernoulli(mt.zeros(2, dtype="bool"), 1.0).tolist() == [True, True]


@pytest.mark.parametrize("rate", [0.05, 3, 9.9, 10, 47.5, 1e4, 1e15])
def test_poisson(rate):
    drawn = mt.poisson(mt.full(100_000, rate, dtype="float64")).numpy()
    assert (drawn == drawn.round()).all()
    ends = np.unique((rate + np.linspace(-3, 3, 20) * rate**0.5).clip(0).round())
    below = stats.poisson.cdf(ends, rate) if rate < 1e9 else stats.norm.cdf(ends, rate, rate**0.5)
    counts = np.bincount(np.searchsorted(ends, drawn), minlength=len(ends) + 1)
    assert stats.chisquare(counts, np.diff([0, *below, 1]) * len(drawn)).pvalue > 1e-3


@pytest.mark.parametrize("a", [0.05, 0.9, 1, 4.5, 300, 1e7])
def test_gamma_draws_and_their_gradients(a):
    concentration = leaf(np.full(50_000, a))
    drawn = Gamma(concentration, 1.0).rsample()
    x = drawn.detach().numpy()
    assert stats.kstest(x, "gamma", (a,)).pvalue > 1e-3
    drawn.sum().backward()
    share, h = stats.gamma.cdf(x[:50], a), 1e-5 * a
    slopes = (stats.gamma.ppf(share, a + h) - stats.gamma.ppf(share, a - h)) / (2 * h)
    np.testing.assert_allclose(concentration.grad[:50], slopes, 1e-4)


def test_gamma_draws_do_not_underflow():
    concentration = mt.full(20_000, 1e-4)
    assert Gamma(concentration, 1.0).rsample().min() > 0
    assert stats.kstest(-1e-4 * log_standard_gamma(concentration).numpy(), "expon").pvalue > 1e-3


def test_a_compiled_function_checks_its_weights_again():
    draw = mt.compile(lambda weights: mt.multinomial(weights, 1))
    assert [draw(mt.eye(3)[i]).item() for i in range(3)] == [0, 1, 2]
    with pytest.raises(ValueError, match=r"finite and not negative, got -2\.0"):
        draw(mt.tensor([1.0, -2.0, 1.0]))
