import copy
import math
import pickle

import numpy as np
import pytest
from distribution_table import TABLE, made
from scipy import stats
from support import leaf

import minitensor as mt
from minitensor import distributions as d

each_distribution = pytest.mark.parametrize("name", TABLE)
INF, NAN, DRAWS = math.inf, math.nan, 20_000
SHARES, SPREAD = [0.1, 0.0, 0.6, 0.3], np.array([[2.0, -0.9], [-0.9, 0.5]])


@pytest.fixture(autouse=True)
def _seeded():
    mt.manual_seed(0)


def test_the_table_has_every_distribution():
    classes = {x for x in d.__all__ if d.Distribution in getattr(getattr(d, x), "__mro__", ())[1:]}
    assert {name.partition("-")[0] for name in TABLE} == classes


CONTINUOUS = [
    (lambda: d.Normal(1.0, 2.0), stats.norm(1, 2)),
    (lambda: d.Laplace(1.0, 2.0), stats.laplace(1, 2)),
    (lambda: d.LogNormal(1.0, 0.5), stats.lognorm(0.5, scale=math.e)),
    (lambda: d.Uniform(-1.0, 2.0), stats.uniform(-1, 3)),
    (lambda: d.Exponential(4.0), stats.expon(scale=0.25)),
    (lambda: d.Gamma(0.2, 4.0), stats.gamma(0.2, scale=0.25)),
    (lambda: d.Gamma(30.0, 0.5), stats.gamma(30, scale=2)),
    (lambda: d.Beta(0.5, 0.7), stats.beta(0.5, 0.7)),
    (lambda: d.Beta(8.0, 2.0), stats.beta(8, 2)),
    (lambda: d.StudentT(0.7, 1.0, 2.0), stats.t(0.7, 1, 2)),
    (lambda: d.StudentT(1e6), stats.t(1e6)),
    (
        lambda: d.TransformedDistribution(d.Exponential(1.0), d.AffineTransform(3.0, -2.0)),
        stats.weibull_max(1, 3, 2),
    ),
]


@pytest.mark.parametrize(("make", "reference"), CONTINUOUS)
def test_draws_and_densities_are_scipys(make, reference):
    assert stats.kstest(make().sample((DRAWS,)).numpy(), reference.cdf).pvalue > 1e-3
    x = reference.ppf([0.01, 0.3, 0.5, 0.95]).astype(np.float32)
    np.testing.assert_allclose(make().log_prob(mt.tensor(x)), reference.logpdf(x), 1e-5, 3e-5)


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        (lambda: d.Bernoulli(0.3).sample((DRAWS,)), [0.7, 0.3]),
        (lambda: d.Bernoulli(logits=math.log(3)).sample((DRAWS,)), [0.25, 0.75]),
        (lambda: d.Categorical(mt.tensor([SHARES, SHARES[::-1]])).sample((DRAWS,))[:, 0], SHARES),
        (lambda: d.Categorical(7 * mt.tensor(SHARES)).expand((DRAWS,)).sample(), SHARES),
        (
            lambda: d.OneHotCategorical(logits=mt.tensor(SHARES).log()).sample((DRAWS,)).argmax(1),
            SHARES,
        ),
        (
            lambda: d.Poisson(2.5).sample((DRAWS,)).clip(0, 8),
            np.diff([0, *stats.poisson(2.5).cdf(range(8)), 1]),
        ),
        (
            lambda: d.Poisson(50.0).sample((DRAWS,)).clip(40, 60) - 40,
            np.diff([0, *stats.poisson(50).cdf(range(40, 60)), 1]),
        ),
    ],
)
def test_discrete_draws(draw, chances):
    counts, chances = np.bincount(draw().numpy().astype(int)), np.array(chances)
    assert not counts[chances == 0].any()
    assert stats.chisquare(counts[chances > 0], DRAWS * chances[chances > 0]).pvalue > 1e-3


def test_vector_draws():
    shares = d.Dirichlet(mt.tensor([0.5, 2.0, 3.0])).sample((DRAWS,)).numpy()
    for column, a in zip(shares.T, [0.5, 2, 3], strict=True):
        assert stats.kstest(column, stats.beta(a, 5.5 - a).cdf).pvalue > 1e-3
    loc, spreads = mt.tensor(np.array([1.0, -2.0])), np.stack([SPREAD, 4 * SPREAD])
    for options in ({"covariance_matrix": spreads}, {"precision_matrix": np.linalg.inv(spreads)}):
        points = d.MultivariateNormal(loc, **options).sample((DRAWS,)).numpy()
        for direction in np.array([[1, 0], [1, 2]]):
            for index, spread in enumerate(spreads):
                line = stats.norm(
                    direction @ loc.numpy(), math.sqrt(direction @ spread @ direction)
                )
                assert stats.kstest(points[:, index] @ direction, line.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (d.Normal, [1.0, 2.0]),
        (d.Laplace, [1.0, 2.0]),
        (d.LogNormal, [0.5, 0.3]),
        (d.Uniform, [1.0, 2.0]),
        (d.Exponential, [2.0]),
        (d.Gamma, [0.6, 2.0]),
        (d.Beta, [0.6, 2.0]),
        (d.StudentT, [9.0, 1.0, 2.0]),
        (d.Dirichlet, [[0.6, 2.0, 1.0]]),
        (lambda loc, a: d.MultivariateNormal(loc, a @ a.mT), [[1.0, 2.0], SPREAD]),
    ],
)
def test_the_gradient_of_draws_is_that_of_their_moments(make, values):
    leaves = [leaf(x) for x in values]
    exact = make(*leaves)
    wanted = mt.autograd.grad((exact.variance + exact.mean**2).sum(), leaves)
    found = mt.autograd.grad((make(*leaves).rsample((5 * DRAWS,)) ** 2).mean(0).sum(), leaves)
    for got, expected in zip(found, wanted, strict=True):
        np.testing.assert_allclose(got, expected, rtol=0.04, atol=0.01 * abs(expected).max().item())


@pytest.mark.parametrize(
    "make",
    [
        lambda x: d.Gamma(1e-3 * x, 1e3),
        lambda x: d.Beta(1e-3 * x, 1e-3),
        lambda x: d.Dirichlet(1e-3 * x),
        lambda x: d.Uniform(100 * x, 101),
        lambda x: d.Exponential(x),
        lambda x: d.Laplace(x, 1),
        lambda x: d.TransformedDistribution(d.Normal(0, 30 * x), d.TanhTransform()),
        lambda x: d.TransformedDistribution(d.Normal(0, 200 * x), d.SigmoidTransform()),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", pytest.param("bfloat16", marks=pytest.mark.slow)])
def test_draws_at_the_edge_have_a_finite_density(make, dtype):
    distribution = make(mt.ones(3, dtype=dtype))
    drawn = distribution.sample((300,))
    assert drawn.dtype == getattr(mt, dtype)
    assert distribution.log_prob(drawn).isfinite().all()


@pytest.mark.parametrize("given", ["probs", "logits"])
def test_an_impossible_class_leaves_gradients_finite(given):
    x = leaf([0.25, 0.0, 0.75] if given == "probs" else [0.0, -INF, math.log(3)])
    policy, even = d.Categorical(**{given: x}), d.Categorical(mt.ones(3, dtype="float64"))
    entropy, divergence = policy.entropy(), d.kl_divergence(policy, even)
    assert entropy.item() == pytest.approx(stats.entropy([1, 3]))
    assert divergence.item() == pytest.approx(stats.entropy([1, 0, 3], [1, 1, 1]))
    assert (policy.log_prob(1).item(), d.kl_divergence(even, policy).item()) == (-INF, INF)
    (100 * entropy + divergence + d.kl_divergence(policy, policy) + policy.log_prob(2)).backward()
    assert x.grad.isfinite().all()


def test_certain_and_tiny_probabilities_are_exact():
    coins = [d.Bernoulli(p := leaf([0.0, 1.0])), d.Bernoulli(logits=(z := leaf([-INF, INF])))]
    for coin in coins:
        assert coin.log_prob(mt.tensor([[0, 1], [1, 0]])).tolist() == [[0, 0], [-INF, -INF]]
        assert coin.entropy().tolist() == d.kl_divergence(coin, coin).tolist() == [0, 0]
        coin.log_prob(mt.tensor([0, 1])).sum().backward()
    assert (p.grad.tolist(), z.grad.tolist()) == ([-1, 1], [0, 0])
    for rare in (d.Bernoulli(1e-30), d.Categorical(mt.tensor([1, 1e-30]))):
        assert rare.log_prob(1).item() == pytest.approx(math.log(1e-30))
    assert d.Normal(0.0, 1.0).cdf(-10.0).item() == pytest.approx(stats.norm.cdf(-10), 1e-4, 0)
    assert d.Poisson(0.0).log_prob(mt.tensor([0, 1])).tolist() == [0, -INF]


@pytest.mark.parametrize(
    ("make", "reference"),
    [
        (lambda: d.Poisson(1e6), stats.poisson(1e6)),
        (lambda: d.Gamma(1e6, 1.0), stats.gamma(1e6)),
        (lambda: d.Beta(1e6, 1e6), stats.beta(1e6, 1e6)),
    ],
)
def test_large_parameters_keep_their_digits_in_float32(make, reference):
    x, density = reference.mean(), getattr(reference, "logpdf", None) or reference.logpmf
    assert make().log_prob(x).item() == pytest.approx(density(x), rel=1e-6)
    if not make().support.is_discrete:
        assert make().entropy().item() == pytest.approx(reference.entropy(), rel=1e-6)


EYE, ZEROS = mt.eye(2), mt.zeros(2)
BAD_VALUES = [
    (lambda **o: d.Normal(0.0, mt.tensor([1.0, -2.0]), **o), "Normal: scale must .* got -2"),
    (lambda **o: d.Normal(NAN, 1.0, **o), "Normal: loc must be a number .* got nan"),
    (lambda **o: d.LogNormal(0.0, 0.0, **o), "LogNormal: scale"),
    (lambda **o: d.Laplace(0.0, NAN, **o), "Laplace: scale"),
    (lambda **o: d.Uniform(1.0, 1.0, **o), "Uniform: high - low"),
    (lambda **o: d.Uniform(1.0, INF, **o), "Uniform: high - low"),
    (lambda **o: d.Exponential(0.0, **o), "Exponential: rate"),
    (lambda **o: d.Gamma(-1.0, 1.0, **o), "Gamma: concentration"),
    (lambda **o: d.Beta(1.0, 0.0, **o), "Beta: concentration0"),
    (lambda **o: d.Dirichlet(ZEROS, **o), "Dirichlet: concentration"),
    (lambda **o: d.StudentT(0.0, **o), "StudentT: df"),
    (lambda **o: d.Poisson(-1.0, **o), "Poisson: rate"),
    (lambda **o: d.Bernoulli(1.5, **o), r"Bernoulli: probs must be a number in \[0, 1\], got 1.5"),
    (lambda **o: d.Categorical(ZEROS, **o), "Categorical: each row of probs .* got 0"),
    (lambda **o: d.Categorical(ZEROS + 3e38, **o), "finite sum, got inf"),
    (lambda **o: d.Categorical(ZEROS - 1, **o), "Categorical: probs .* got -1"),
    (lambda **o: d.Categorical(logits=ZEROS - INF, **o), "Categorical: .* logits"),
    (lambda **o: d.OneHotCategorical(logits=mt.tensor([0, NAN]), **o), "logits .* got nan"),
    (lambda **o: d.MultivariateNormal(ZEROS, mt.ones(2, 2).tril() + EYE, **o), "symmetric"),
    (lambda **o: d.MultivariateNormal(ZEROS, scale_tril=EYE + 1, **o), "zeros above"),
    (lambda **o: d.MultivariateNormal(ZEROS, scale_tril=-EYE, **o), "positive diagonal"),
    (lambda **o: d.Gamma(1.0, 1.0, **o).log_prob(-1.0), "Gamma: a value .* got -1"),
    (lambda **o: d.Bernoulli(0.5, **o).log_prob(0.5), "a whole number"),
    (lambda **o: d.Categorical(ZEROS + 1, **o).log_prob(-1), r"whole number in \[0, 1\]"),
    (lambda **o: d.OneHotCategorical(ZEROS + 1, **o).log_prob(ZEROS), "must sum to 1, got 0"),
    (lambda **o: d.Dirichlet(ZEROS + 1, **o).log_prob(ZEROS + 1), "must sum to 1, got 2"),
    (lambda **o: d.Normal(0.0, 1.0, **o).icdf(2.0), "Normal: a probability"),
]


@pytest.mark.parametrize(("call", "match"), BAD_VALUES)
def test_bad_values_are_refused_unless_checks_are_off(call, match, monkeypatch):
    with pytest.raises(ValueError, match=match):
        call()
    call(validate_args=False)
    monkeypatch.setattr(d.Distribution, "_validate_args", True)  # so as to put it back
    d.Distribution.set_default_validate_args(False)
    call()
    with pytest.raises(ValueError, match=match):
        call(validate_args=True)


@pytest.mark.parametrize(
    ("call", "error", "match"),
    [
        (lambda: d.Normal(ZEROS, mt.ones(3)), mt.ShapeError, r"Normal: shapes \(2,\) and \(3,\)"),
        (lambda: d.Normal([0.0], 1.0), mt.DTypeError, "mt.tensor"),
        (lambda: d.Normal(1j, 1.0), mt.DTypeError, "real"),
        (lambda: d.Normal(ZEROS, 1.0).log_prob(mt.ones(3)), mt.ShapeError, "Normal"),
        (lambda: d.Normal(ZEROS, 1.0).expand((3,)), mt.ShapeError, "Normal.expand"),
        (lambda: d.Bernoulli(), ValueError, "either probs or logits"),
        (lambda: d.Categorical(mt.ones(())), mt.ShapeError, "last axis"),
        (lambda: d.Categorical(ZEROS + 1).rsample(), NotImplementedError, "no rsample"),
        (lambda: d.Dirichlet(ZEROS + 1).log_prob(mt.ones(1)), mt.ShapeError, r"end in \(2,\)"),
        (lambda: d.MultivariateNormal(ZEROS), ValueError, "just one"),
        (lambda: d.MultivariateNormal(ZEROS, mt.eye(3)), mt.ShapeError, "covariance_matrix"),
        (lambda: d.MultivariateNormal(ZEROS, 1 - 2 * EYE), ValueError, "positive.definite"),
        (lambda: d.Independent(d.Normal(ZEROS, 1.0), 2), mt.ShapeError, "2 axes"),
        (lambda: d.TransformedDistribution(d.Normal(0, 1), mt.exp), TypeError, "Transform"),
        (lambda: d.AffineTransform(0.0, 0.0), ValueError, "scale"),
        (
            lambda: d.kl_divergence(d.Normal(ZEROS, 1), d.Normal(mt.ones(3), 1)),
            mt.ShapeError,
            "kl_",
        ),
        (
            lambda: d.kl_divergence(*map(d.Categorical, (mt.ones(1), mt.ones(2)))),
            mt.ShapeError,
            "classes",
        ),
    ],
)
def test_bad_arguments(call, error, match):
    with pytest.raises(error, match=match):
        call()


def test_parameters_take_one_floating_dtype():
    assert d.Normal(mt.tensor([0, 1]), 1).sample().dtype == mt.float32
    assert d.Normal(mt.zeros(2, dtype="float64"), 0.1).scale.tolist() == [0.1, 0.1]
    assert d.Normal(np.zeros(2), mt.ones(1)).scale.dtype == mt.float64
    doubled = d.TransformedDistribution(d.Normal(0, 1), d.AffineTransform(0, 2))
    assert doubled.log_prob(mt.tensor(1)).item() == pytest.approx(stats.norm(0, 2).logpdf(1))
    assert d.Bernoulli(0.25).log_prob(mt.tensor(True)).item() == pytest.approx(math.log(0.25))


def test_a_lazy_parameter_first_used_for_a_draw_keeps_its_gradient():
    coin = d.Bernoulli(logits=leaf(0.0))
    with mt.no_grad():
        coin.sample()
    assert coin.probs.requires_grad


def test_a_cached_transform_undoes_what_rounding_lost():
    x, squash = mt.tensor([20.0]), d.TanhTransform(cache_size=1)
    assert squash.inv(squash(x)) is x
    assert d.ComposeTransform([squash], 1).inv(squash(x)) is x
    assert squash.with_cache(0).inv(squash(x)) < 20


def test_the_nearest_rule_of_divergence_is_used(monkeypatch):
    monkeypatch.setattr(d.kl, "_rules", dict(d.kl._rules))

    class Narrow(d.Normal):
        pass

    assert d.kl_divergence(Narrow(2, 1), Narrow(0, 1)).item() == 2
    d.register_kl(Narrow, d.Distribution)(lambda p, q: mt.tensor(7.0))
    assert d.kl_divergence(Narrow(2, 1), Narrow(0, 1)).item() == 7
    assert d.kl_divergence(d.Normal(2, 1), Narrow(0, 1)).item() == 2


@each_distribution
def test_a_distribution_can_be_copied_and_shown(name):
    with mt.no_grad():
        first, _ = made(mt, name)
        x = first.sample()
        for second in (copy.deepcopy(first), pickle.loads(pickle.dumps(first))):
            assert second.log_prob(x).tolist() == first.log_prob(x).tolist()
    assert repr(first).startswith(name.partition("-")[0] + "(")


def score(name, *parameters):
    distribution = TABLE[name][0](d, *parameters)
    return distribution.log_prob(distribution.sample())


@pytest.mark.parametrize(
    "name",
    [
        name
        if name in ("Normal", "Categorical-logits")
        else pytest.param(name, marks=pytest.mark.slow)
        for name in TABLE
    ],
)
def test_a_compiled_function_draws_what_the_eager_one_does(name):
    parameters = [mt.tensor(x, dtype="float32") for x in TABLE[name][1:]]
    runs = []
    for function in (score, mt.compile(score, strict=True)):
        mt.manual_seed(1)
        runs.append([function(name, *parameters).numpy() for _ in range(3)])
    np.testing.assert_allclose(*runs, rtol=1e-3, atol=1e-4)


def test_a_replay_refuses_bad_parameters():
    entropy = mt.compile(lambda scale: d.Normal(0.0, scale).entropy(), strict=True)
    for _ in range(3):
        entropy(mt.ones(2))
    with pytest.raises(ValueError, match=r"Normal: scale .* got -1"):
        entropy(-mt.ones(2))


@each_distribution
def test_vmap_equals_a_loop(name):
    make, *arrays = TABLE[name]
    stacks = [mt.tensor(np.stack([x, 1.01 * x])) for x in arrays]
    each = [make(d, *[x[i] for x in stacks]) for i in range(2)]
    drawn = mt.vmap(lambda *parameters: make(d, *parameters).sample())(*stacks)
    found = mt.vmap(lambda x, *parameters: make(d, *parameters).log_prob(x))(drawn, *stacks)
    np.testing.assert_allclose(found, [one.log_prob(x) for one, x in zip(each, drawn, strict=True)])


def test_vmap_draws_apart_and_refuses_a_bad_sample():
    draw = mt.vmap(lambda scale: d.Normal(0.0, scale).sample())
    assert len(set(draw(mt.ones(5)).tolist())) == 5
    with pytest.raises(ValueError, match=r"Normal: scale .* got -1"):
        draw(mt.tensor([1.0, -1.0]))


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("positive", "float32"),
        ("boolean", "bool"),
        ("nonnegative_integer", "float32"),
        ("boolean", "int64"),
    ],
)
def test_what_is_refused_is_what_check_rejects(name, dtype):
    constraint = getattr(d.constraints, name)
    for number in [-1, 0, 1, 2] + [0.5, INF, -INF, NAN] * (dtype == "float32"):
        x = mt.tensor([1, number, 1]).astype(dtype)
        if constraint.check(x).all():
            d.constraints.enforce(constraint, x, "x")
            continue
        with pytest.raises(ValueError, match=f"x must be .* got {number}"):
            d.constraints.enforce(constraint, x, "x")


@pytest.mark.parametrize("name", ["Multinomial", "MixtureSameFamily"])
def test_draws_of_a_compound_have_its_moments(name):
    mt.manual_seed(0)
    distribution, _ = made(mt, name)
    draws = distribution.sample((4000,)).numpy()
    mean, variance = distribution.mean.numpy(), distribution.variance.numpy()
    assert (abs(draws.mean(0) - mean) < 4 * np.sqrt(variance / 4000)).all()
    np.testing.assert_allclose(draws.var(0), variance, rtol=0.2)
