"""Distributions that are made from another."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Generic, TypeVar

import minitensor as mt
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import Shape, ShapeLike, as_int
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import Constraint, enforce, with_event_dim
from minitensor.distributions.continuous import Normal
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.transforms import ComposeTransform, ExpTransform, Transform
from minitensor.distributions.utils import sum_last

_Base_co = TypeVar("_Base_co", bound=Distribution, covariant=True)


class Independent(Distribution, Generic[_Base_co]):
    """A distribution with the last of its batch axes taken as part of one event.

    >>> each = mt.distributions.Normal(mt.zeros(5, 3), 1.0)
    >>> mt.distributions.Independent(each, 1).log_prob(mt.zeros(3)).shape
    (5,)
    """

    base_dist: _Base_co
    reinterpreted_batch_ndims: int

    def __init__(
        self,
        base_distribution: _Base_co,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        batch = _checked(self._name, base_distribution).batch_shape
        count = as_int(self._name, reinterpreted_batch_ndims)
        if not 0 <= count <= len(batch):
            raise ShapeError(f"{self._name}: cannot take {count} axes of the batch shape {batch}")
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, count
        self.has_rsample = base_distribution.has_rsample
        self.has_enumerate_support = base_distribution.has_enumerate_support and not count
        cut = len(batch) - count
        super().__init__(batch[:cut], batch[cut:] + base_distribution.event_shape, validate_args)

    def _stretch(self, batch_shape: Shape) -> None:
        taken = self._event_shape[: self.reinterpreted_batch_ndims]
        self.base_dist = self.base_dist.expand(batch_shape + taken)

    @property
    def support(self) -> Constraint:
        return with_event_dim(self.base_dist.support, len(self._event_shape))

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_last(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return sum_last(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            raise self._lacks("enumerate_support")
        return self.base_dist.enumerate_support(expand)

    def __repr__(self) -> str:
        return f"{self._name}({self.base_dist!r}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(Distribution):
    """The distribution of another's draws, once they have gone through transforms in turn.

    >>> d = mt.distributions
    >>> squashed = d.TransformedDistribution(d.Normal(0.0, 1.0), d.TanhTransform())
    >>> squashed.cdf(mt.tensor(0.0)).item()
    0.5
    """

    base_dist: Distribution
    transforms: list[Transform]

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        base = _checked(self._name, base_distribution)
        self.transforms = list(transforms) if isinstance(transforms, Sequence) else [transforms]
        if not all(isinstance(x, Transform) for x in self.transforms):
            raise TypeError(f"{self._name}: expected a Transform or a list, got {transforms!r:.60}")
        whole, shape = self._whole, base._extended_shape()
        if len(shape) < whole.domain.event_dim:
            raise ShapeError(
                f"{self._name}: the transforms need {whole.domain.event_dim} axes, but draws have "
                f"the shape {shape}"
            )
        shape = whole.forward_shape(shape)
        base = _giving(base, whole.inverse_shape(shape))
        if (missing := whole.domain.event_dim - len(base.event_shape)) > 0:
            base = Independent(base, missing)
        self.base_dist, self.has_rsample = base, base.has_rsample
        gained = whole.codomain.event_dim - whole.domain.event_dim
        cut = len(shape) - len(base.event_shape) - gained
        super().__init__(shape[:cut], shape[cut:], validate_args)

    @property
    def _whole(self) -> ComposeTransform:
        return ComposeTransform(self.transforms)

    def _stretch(self, batch_shape: Shape) -> None:
        super()._stretch(batch_shape)
        shape = self._whole.inverse_shape(batch_shape + self._event_shape)
        self.base_dist = _giving(self.base_dist, shape)

    @property
    def support(self) -> Constraint:
        last = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        return with_event_dim(last, len(self._event_shape))

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        with no_grad():
            return self._whole(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self._whole(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        y, event_dim, stretches = self._checked_value(value), len(self._event_shape), []
        for transform in reversed(self.transforms):
            x = transform.inv(y)
            event_dim += transform.domain.event_dim - transform.codomain.event_dim
            term = transform.log_abs_det_jacobian(x, y)
            stretches.append(sum_last(term, event_dim - transform.domain.event_dim))
            y = x
        return functools.reduce(operator.sub, stretches, self.base_dist.log_prob(y))

    def cdf(self, value: Tensor) -> Tensor:
        return self._rising(self.base_dist.cdf(self._whole.inv(as_tensor(self._name, value))))

    def icdf(self, value: Tensor) -> Tensor:
        return self._whole(self.base_dist.icdf(self._rising(as_tensor(self._name, value))))

    def _checked_value(self, value: Tensor) -> Tensor:
        value = as_tensor(self._name, value)
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _rising(self, p: Tensor) -> Tensor:
        """A probability, or its complement where the transforms reverse the order."""
        sign = self._whole.sign
        if isinstance(sign, Tensor):
            return mt.where(sign > 0, p, 1 - p)
        return p if sign > 0 else 1 - p

    def __repr__(self) -> str:
        if self.arg_constraints:
            return super().__repr__()
        return f"{self._name}({self.base_dist!r}, {self.transforms})"


class LogNormal(TransformedDistribution):
    """The exponential of a `Normal(loc, scale)`.

    >>> mt.distributions.LogNormal(0.0, 1.0).icdf(0.5).item()
    1.0
    """

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.positive
    base_dist: Normal

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None
    ) -> None:
        super().__init__(Normal(loc, scale, validate_args=False), ExpTransform(), validate_args)

    @property
    def loc(self) -> Tensor:
        """The mean of the logarithm."""
        return self.base_dist.loc

    @property
    def scale(self) -> Tensor:
        """The standard deviation of the logarithm."""
        return self.base_dist.scale

    @property
    def mean(self) -> Tensor:
        return mt.exp(self.loc + self.base_dist.variance / 2)

    @property
    def mode(self) -> Tensor:
        return mt.exp(self.loc - self.base_dist.variance)

    @property
    def variance(self) -> Tensor:
        spread = self.base_dist.variance
        return mt.expm1(spread) * mt.exp(2 * self.loc + spread)

    def log_prob(self, value: Tensor | float) -> Tensor:
        return super().log_prob(self._floating(value, self.loc))

    def cdf(self, value: Tensor | float) -> Tensor:
        value = self._floating(value, self.loc)
        if self._validate_args:
            enforce(constraints.nonnegative, value, f"{self._name}: a value")
        return super().cdf(value)

    def icdf(self, value: Tensor | float) -> Tensor:
        return super().icdf(self._probability(value, self.loc))

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc


def _checked(owner: str, base: Distribution) -> Distribution:
    if not isinstance(base, Distribution):
        raise TypeError(f"{owner}: expected a Distribution, not a {type(base).__name__}")
    return base


def _giving(base: Distribution, shape: Shape) -> Distribution:
    """A distribution, expanded so that its draws have a shape."""
    batch = shape[: len(shape) - len(base.event_shape)]
    return base if batch == base.batch_shape else base.expand(batch)
