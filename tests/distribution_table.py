"""Each distribution, as a function of a `distributions` module and of its parameters.

The parameters have the batch shape (2, 3), or broadcast to it.
"""

import numpy as np

_rng = np.random.default_rng(0)
REAL, POSITIVE = _rng.normal(size=(2, 3)), _rng.uniform(0.4, 3, size=3)
LARGER, UNIT = _rng.uniform(0.5, 6, size=(2, 3)), _rng.uniform(0.1, 0.9, size=(2, 3))
VECTORS, WEIGHTS = _rng.normal(size=(2, 3, 4)), _rng.uniform(0.3, 3, size=(2, 3, 4))
SQUARES = _rng.normal(size=(3, 4, 4)) / 3 + 2 * np.eye(4)


def _squashed(d, loc, scale):
    return d.TransformedDistribution(d.Normal(loc / 3, scale / 4), d.TanhTransform())


def _reversed(d, loc, rate):
    return d.TransformedDistribution(
        d.Laplace(0 * rate, 1 / rate), [d.AffineTransform(loc, -rate / 2), d.SigmoidTransform()]
    )


def _vectors(d, loc, scale):
    steps = d.ComposeTransform([d.AffineTransform(1.0, scale, event_dim=1), d.ExpTransform()])
    return d.TransformedDistribution(d.Normal(loc, 0.5), [steps, d.AffineTransform(0.5, 2.0).inv])


TABLE = {
    "Normal": (lambda d, *x: d.Normal(*x), REAL, POSITIVE),
    "Laplace": (lambda d, *x: d.Laplace(*x), REAL, POSITIVE),
    "LogNormal": (lambda d, *x: d.LogNormal(*x), REAL, POSITIVE / 3),
    "Uniform": (lambda d, low, width: d.Uniform(low, low + width), REAL, POSITIVE),
    "Uniform-unit": (lambda d, low: d.Uniform(low / 2, low), UNIT),
    "Exponential": (lambda d, *x: d.Exponential(*x), LARGER),
    "Gamma": (lambda d, *x: d.Gamma(*x), LARGER, POSITIVE),
    "Beta": (lambda d, *x: d.Beta(*x), LARGER, POSITIVE),
    "Dirichlet": (lambda d, *x: d.Dirichlet(*x), WEIGHTS),
    "StudentT": (lambda d, *x: d.StudentT(*x), LARGER, REAL, POSITIVE),
    "Poisson": (lambda d, *x: d.Poisson(*x), LARGER),
    "Bernoulli": (lambda d, *x: d.Bernoulli(*x), UNIT),
    "Bernoulli-logits": (lambda d, x: d.Bernoulli(logits=x), REAL),
    "Categorical": (lambda d, *x: d.Categorical(*x), WEIGHTS),
    "Categorical-logits": (lambda d, x: d.Categorical(logits=x), VECTORS),
    "OneHotCategorical": (lambda d, x: d.OneHotCategorical(logits=x), VECTORS),
    "OneHotCategoricalStraightThrough": (
        lambda d, x: d.OneHotCategoricalStraightThrough(x),
        WEIGHTS,
    ),
    "MultivariateNormal": (lambda d, x, a: d.MultivariateNormal(x, a @ a.mT), VECTORS, SQUARES),
    "MultivariateNormal-precision": (
        lambda d, x, a: d.MultivariateNormal(x, precision_matrix=a @ a.mT),
        VECTORS,
        SQUARES[0],
    ),
    "MultivariateNormal-factor": (
        lambda d, x, a: d.MultivariateNormal(x, scale_tril=a.tril()),
        VECTORS[:, :1],
        SQUARES,
    ),
    "Multinomial": (lambda d, x: d.Multinomial(5, logits=x), VECTORS),
    "MixtureSameFamily": (
        lambda d, w, x: d.MixtureSameFamily(d.Categorical(w), d.Normal(x, 0.7)),
        WEIGHTS,
        VECTORS,
    ),
    "Independent": (lambda d, *x: d.Independent(d.Normal(*x), 1), VECTORS, WEIGHTS),
    "TransformedDistribution": (_squashed, REAL, POSITIVE),
    "TransformedDistribution-falling": (_reversed, REAL, POSITIVE),
    "TransformedDistribution-vectors": (_vectors, VECTORS, WEIGHTS[0, 0] / 3),
}


def made(lib, name, change=lambda x: x, **options):
    """A distribution of minitensor's or PyTorch's, and the leaves that it was made from."""
    make, *arrays = TABLE[name]
    leaves = [lib.tensor(change(x), requires_grad=True, **options) for x in arrays]
    return make(lib.distributions, *leaves), leaves
