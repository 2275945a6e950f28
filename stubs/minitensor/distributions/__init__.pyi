# Made from the source by tools/make_stubs.py.
"""Probability distributions, whose densities and draws have gradients. Names are PyTorch's."""

from minitensor.distributions import constraints, transforms, utils
from minitensor.distributions.compound import MixtureSameFamily, Multinomial
from minitensor.distributions.continuous import Exponential, Laplace, Normal, Uniform
from minitensor.distributions.derived import Independent, LogNormal, TransformedDistribution
from minitensor.distributions.discrete import (
    Bernoulli,
    Categorical,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
    Poisson,
)
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.gamma import Beta, Dirichlet, Gamma, StudentT
from minitensor.distributions.kl import kl_divergence, register_kl
from minitensor.distributions.multivariate_normal import MultivariateNormal
from minitensor.distributions.transforms import (
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    SigmoidTransform,
    TanhTransform,
    Transform,
)

__all__ = [
    "AffineTransform",
    "Bernoulli",
    "Beta",
    "Categorical",
    "ComposeTransform",
    "Dirichlet",
    "Distribution",
    "ExpTransform",
    "Exponential",
    "Gamma",
    "Independent",
    "Laplace",
    "LogNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Poisson",
    "SigmoidTransform",
    "StudentT",
    "TanhTransform",
    "Transform",
    "TransformedDistribution",
    "Uniform",
    "constraints",
    "kl_divergence",
    "register_kl",
    "transforms",
    "utils",
]
