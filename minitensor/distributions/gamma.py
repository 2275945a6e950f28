"""The gamma distribution, and those whose draws are made of its draws.

Those draws have implicit gradients: Figurnov, Mohamed and Mnih, "Implicit Reparameterization
Gradients" (2018). They are taken as logarithms, which a tiny concentration does not underflow.
"""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import in_double, inside_unit, parameters, stretched
from minitensor.ops.sampling import log_standard_gamma


def log_beta(a: Tensor) -> Tensor:
    """The logarithm of the beta function of the numbers along the last axis."""
    return mt.sum(mt.lgamma(a), -1) - mt.lgamma(mt.sum(a, -1))


def mean_log_shares(a: Tensor) -> Tensor:
    """The mean of log x over a Dirichlet distribution."""
    return mt.digamma(a) - mt.digamma(mt.sum(a, -1, keepdims=True))


@in_double
def _gamma_log_prob(x: Tensor, a: Tensor, rate: Tensor) -> Tensor:
    return a * mt.log(rate) - mt.lgamma(a) + mt.xlogy(a - 1, x) - rate * x


@in_double
def _gamma_entropy(a: Tensor, rate: Tensor) -> Tensor:
    return a - mt.log(rate) + mt.lgamma(a) + (1 - a) * mt.digamma(a)


@in_double
def _dirichlet_log_prob(x: Tensor, a: Tensor) -> Tensor:
    return mt.sum(mt.xlogy(a - 1, x), -1) - log_beta(a)


@in_double
def _dirichlet_entropy(a: Tensor) -> Tensor:
    return log_beta(a) - mt.sum((a - 1) * mean_log_shares(a), -1)


@in_double
def _beta_log_prob(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    normaliser = mt.lgamma(a) + mt.lgamma(b) - mt.lgamma(a + b)
    return mt.xlogy(a - 1, x) + mt.xlog1py(b - 1, -x) - normaliser


@in_double
def _student_normaliser(df: Tensor) -> Tensor:
    return 0.5 * mt.log(math.pi * df) + mt.lgamma(df / 2) - mt.lgamma(df / 2 + 0.5)


@in_double
def _student_entropy(df: Tensor) -> Tensor:
    half = df / 2
    return (half + 0.5) * (mt.digamma(half + 0.5) - mt.digamma(half)) + _student_normaliser(df)


class Gamma(Distribution):
    """A density in proportion to x^(concentration - 1)·exp(-rate·x), from 0 up.

    >>> mt.distributions.Gamma(3.0, 2.0).mean.item()
    1.5
    """

    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    concentration: Tensor
    rate: Tensor

    def __init__(
        self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.concentration, self.rate = parameters(self._name, concentration, rate)
        super().__init__(self.rate.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return mt.clip((self.concentration - 1) / self.rate, 0)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        logs = log_standard_gamma(stretched(self.concentration, self._extended_shape(sample_shape)))
        x = (mt.exp(logs) / self.rate).to(self.rate.dtype)
        return mt.clip(x, mt.finfo(x.dtype).smallest_normal)

    def log_prob(self, value: Tensor | float) -> Tensor:
        return _gamma_log_prob(self._value(value, self.rate), self.concentration, self.rate)

    def cdf(self, value: Tensor | float) -> Tensor:
        return mt.igamma(self.concentration, self.rate * self._value(value, self.rate))

    def entropy(self) -> Tensor:
        return _gamma_entropy(self.concentration, self.rate)


class Dirichlet(Distribution):
    """Vectors of shares that sum to 1, with a density in proportion to ∏ x^(concentration - 1).

    >>> mt.distributions.Dirichlet(mt.tensor([1.0, 3.0])).mean
    tensor([0.25, 0.75], shape=(2,), dtype=float32)
    """

    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True
    concentration: Tensor

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        (self.concentration,) = parameters(self._name, concentration)
        shape = self.concentration.shape
        if not (shape and shape[-1]):
            raise ShapeError(f"{self._name}: concentration needs a last axis, got shape {shape}")
        super().__init__(shape[:-1], shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / mt.sum(self.concentration, -1, keepdims=True)

    @property
    def mode(self) -> Tensor:
        a = self.concentration
        # If all are below 1 the density is infinite at every corner, and the first stands for them.
        first = mt.arange(a.shape[-1], device=a.device) == 0
        excess = mt.where(mt.all(a < 1, -1, keepdims=True), first, mt.clip(a - 1, 0))
        return excess / mt.sum(excess, -1, keepdims=True)

    @property
    def variance(self) -> Tensor:
        total = mt.sum(self.concentration, -1, keepdims=True)
        return self.mean * ((total - self.concentration) / total) / (total + 1)

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        logs = log_standard_gamma(stretched(self.concentration, self._extended_shape(sample_shape)))
        return inside_unit(mt.softmax(logs, -1).to(self.concentration.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        return _dirichlet_log_prob(self._value(value, self.concentration), self.concentration)

    def entropy(self) -> Tensor:
        return _dirichlet_entropy(self.concentration)


class Beta(Distribution):
    """A density in proportion to x^(concentration1 - 1)·(1 - x)^(concentration0 - 1), on [0, 1].

    >>> mt.distributions.Beta(1.0, 3.0).mean.item()
    0.25
    """

    arg_constraints = {
        "concentration1": constraints.positive,
        "concentration0": constraints.positive,
    }
    support = constraints.unit_interval
    has_rsample = True
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self,
        concentration1: Tensor | float,
        concentration0: Tensor | float,
        validate_args: bool | None = None,
    ) -> None:
        both = parameters(self._name, concentration1, concentration0)
        self.concentration1, self.concentration0 = both
        super().__init__(both[0].shape, (), validate_args)

    def _as_pair(self) -> Dirichlet:
        """The distribution of (x, 1 - x)."""
        both = mt.stack([self.concentration1, self.concentration0], axis=-1)
        return Dirichlet(both, validate_args=False)

    @property
    def mean(self) -> Tensor:
        return self.concentration1 / (self.concentration1 + self.concentration0)

    @property
    def mode(self) -> Tensor:
        return self._as_pair().mode[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._as_pair().variance[..., 0]

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self._as_pair().rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor | float) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return _beta_log_prob(self._value(value, a), a, b)

    def entropy(self) -> Tensor:
        return self._as_pair().entropy()


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, moved to `loc` and stretched by `scale`.

    >>> mt.distributions.StudentT(4.0).variance.item()
    2.0
    """

    arg_constraints = {
        "df": constraints.positive,
        "loc": constraints.real,
        "scale": constraints.positive,
    }
    support = constraints.real
    has_rsample = True
    df: Tensor
    loc: Tensor
    scale: Tensor

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self.df, self.loc, self.scale = parameters(self._name, df, loc, scale)
        super().__init__(self.df.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return mt.where(self.df > 1, self.loc, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        df = self.df
        finite = self.scale * self.scale * df / mt.where(df > 2, df - 2, 1)
        return mt.where(df > 1, mt.where(df > 2, finite, math.inf), math.nan)

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        z, half = self._noise(mt.randn, sample_shape, self.df), self.df / 2
        spread = mt.sqrt(half) * mt.exp(-0.5 * log_standard_gamma(stretched(half, z.shape)))
        return (self.loc + self.scale * (z * spread)).to(self.df.dtype)

    def log_prob(self, value: Tensor | float) -> Tensor:
        z = (self._value(value, self.loc) - self.loc) / self.scale
        normaliser = _student_normaliser(self.df) + mt.log(self.scale)
        return -0.5 * (self.df + 1) * mt.log1p(z * z / self.df) - normaliser

    def entropy(self) -> Tensor:
        return _student_entropy(self.df) + mt.log(self.scale)
