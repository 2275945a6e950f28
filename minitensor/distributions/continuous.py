"""Distributions on the real line whose quantiles have a formula."""

from __future__ import annotations

import math
from collections.abc import Mapping

import minitensor as mt
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import Constraint
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import parameters
from minitensor.ops.checks import require
from minitensor.ops.families import cast

HALF_LOG_TAU: float = 0.5 * math.log(math.tau)


class _Symmetric(Distribution):
    """A distribution that is one shape, moved to `loc` and stretched by `scale`."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    loc: Tensor
    scale: Tensor

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.loc, self.scale = parameters(self._name, loc, scale)
        super().__init__(self.loc.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    def _standardised(self, value: Tensor | float) -> Tensor:
        return (self._value(value, self.loc) - self.loc) / self.scale

    def _placed(self, z: Tensor) -> Tensor:
        return cast(self.loc + self.scale * z, self.loc.dtype)


class Normal(_Symmetric):
    """The normal distribution, with the mean `loc` and the standard deviation `scale`.

    >>> normal = mt.distributions.Normal(mt.zeros(3), 2.0)
    >>> normal.rsample((5,)).shape
    (5, 3)
    >>> normal.cdf(0.0)
    tensor([0.5, 0.5, 0.5], shape=(3,), dtype=float32)
    """

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale * self.scale

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self._placed(self._noise(mt.randn, sample_shape, self.loc))

    def log_prob(self, value: Tensor | float) -> Tensor:
        z = self._standardised(value)
        return -0.5 * z * z - (mt.log(self.scale) + HALF_LOG_TAU)

    def cdf(self, value: Tensor | float) -> Tensor:
        return mt.ndtr(self._standardised(value))

    def icdf(self, value: Tensor | float) -> Tensor:
        return self.loc + self.scale * mt.ndtri(self._probability(value, self.loc))

    def entropy(self) -> Tensor:
        return mt.log(self.scale) + (0.5 + HALF_LOG_TAU)


class Laplace(_Symmetric):
    """The density exp(-|x - loc| / scale) / (2·scale).

    >>> mt.distributions.Laplace(0.0, 0.5).log_prob(1.0).item()
    -2.0
    """

    @property
    def stddev(self) -> Tensor:
        return math.sqrt(2) * self.scale

    @property
    def variance(self) -> Tensor:
        return 2 * self.scale * self.scale

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        u = self._noise(mt.rand, sample_shape, self.loc)
        return self._placed(mt.copysign(mt.log1p(-(2 * u % 1)), u - 0.5))

    def log_prob(self, value: Tensor | float) -> Tensor:
        return -abs(self._standardised(value)) - mt.log(2 * self.scale)

    def cdf(self, value: Tensor | float) -> Tensor:
        z = self._standardised(value)
        tail = 0.5 * mt.exp(mt.where(z < 0, z, -z))  # abs would have no slope at 0
        return mt.where(z < 0, tail, 1 - tail)

    def icdf(self, value: Tensor | float) -> Tensor:
        p = self._probability(value, self.loc)
        depth = mt.log(2 * mt.where(p < 0.5, p, 1 - p))
        return self.loc + self.scale * mt.where(p < 0.5, depth, -depth)

    def entropy(self) -> Tensor:
        return 1 + mt.log(2 * self.scale)


class Uniform(Distribution):
    """Even over [low, high).

    >>> mt.distributions.Uniform(0.0, 4.0).cdf(1.0).item()
    0.25
    """

    has_rsample = True
    low: Tensor
    high: Tensor

    def __init__(
        self, low: Tensor | float, high: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.low, self.high = parameters(self._name, low, high)
        super().__init__(self.low.shape, (), validate_args)

    def _check_parameters(self) -> None:
        width = self.high.detach() - self.low.detach()
        rule = f"{self._name}: high - low must be positive and finite"
        require((width > 0) & (width < math.inf), width, rule)

    @property
    def arg_constraints(self) -> Mapping[str, Constraint]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @property
    def support(self) -> constraints.Bounded:
        return constraints.interval(self.low, self.high)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def mode(self) -> Tensor:
        return mt.full_like(self.low, math.nan)

    @property
    def stddev(self) -> Tensor:
        return (self.high - self.low) / math.sqrt(12)

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low) ** 2 / 12

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        u = self._noise(mt.rand, sample_shape, self.low)
        x = (self.low + u * (self.high - self.low)).to(self.low.dtype)
        return mt.where(x < self.high, x, self.low)  # rounding can reach the open end

    def log_prob(self, value: Tensor | float) -> Tensor:
        x = self._value(value, self.low)
        inside = (self.low <= x) & (x < self.high)
        return mt.where(inside, -mt.log(self.high - self.low), -math.inf)

    def cdf(self, value: Tensor | float) -> Tensor:
        return mt.clip((self._value(value, self.low) - self.low) / (self.high - self.low), 0, 1)

    def icdf(self, value: Tensor | float) -> Tensor:
        return self.low + self._probability(value, self.low) * (self.high - self.low)

    def entropy(self) -> Tensor:
        return mt.log(self.high - self.low)


class Exponential(Distribution):
    """The density rate·exp(-rate·x), from 0 up.

    >>> mt.distributions.Exponential(4.0).mean.item()
    0.25
    """

    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    rate: Tensor

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = parameters(self._name, rate)
        super().__init__(self.rate.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def mode(self) -> Tensor:
        return mt.zeros_like(self.rate)

    @property
    def stddev(self) -> Tensor:
        return 1 / self.rate

    @property
    def variance(self) -> Tensor:
        return self.rate**-2

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        u = self._noise(mt.rand, sample_shape, self.rate)
        x = (-mt.log1p(-u) / self.rate).to(self.rate.dtype)
        return mt.clip(x, mt.finfo(x.dtype).smallest_normal)  # so that its logarithm is finite

    def log_prob(self, value: Tensor | float) -> Tensor:
        return mt.log(self.rate) - self.rate * self._value(value, self.rate)

    def cdf(self, value: Tensor | float) -> Tensor:
        return -mt.expm1(-self.rate * self._value(value, self.rate))

    def icdf(self, value: Tensor | float) -> Tensor:
        return -mt.log1p(-self._probability(value, self.rate)) / self.rate

    def entropy(self) -> Tensor:
        return 1 - mt.log(self.rate)
