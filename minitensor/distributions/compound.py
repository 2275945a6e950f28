"""Distributions that are built on a choice among classes."""

from __future__ import annotations

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import Shape, ShapeLike, as_int, as_ints, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import Constraint
from minitensor.distributions.discrete import Categorical
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import log_of_rest, stretched
from minitensor.ops.losses import weigh


class Multinomial(Distribution):
    """How often each class comes up in `total_count` draws. `log_prob` takes any total.

    >>> dice = mt.distributions.Multinomial(600, mt.ones(6))
    >>> dice.sample().sum().item()
    600.0
    """

    arg_constraints = Categorical.arg_constraints
    support = constraints.with_event_dim(constraints.nonnegative_integer, 1)
    total_count: int

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.total_count = as_int("Multinomial", total_count)
        if self.total_count < 0:
            raise ValueError(f"Multinomial: total_count must not be negative, got {total_count}")
        self._draw = Categorical(probs, logits, validate_args)
        super().__init__(self._draw.batch_shape, self._draw.param_shape[-1:], validate_args)

    def _check_parameters(self) -> None:
        """The `Categorical` has checked them."""

    def _stretch(self, batch_shape: Shape) -> None:
        self._draw = self._draw.expand(batch_shape)

    @property
    def probs(self) -> Tensor:
        """Each class's chance in one draw."""
        return self._draw.probs

    @property
    def logits(self) -> Tensor:
        """The logarithms of `probs`."""
        return self._draw.logits

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        drawn = self._draw.sample((self.total_count, *as_ints(self._name, sample_shape)))
        classes = mt.moveaxis(drawn, 0, -1)
        counts = mt.zeros(self._extended_shape(sample_shape), dtype=mt.int64, device=drawn.device)
        return mt.scatter_add(counts, -1, classes, mt.ones_like(classes)).to(self.probs.dtype)

    def log_prob(self, value: Tensor | float) -> Tensor:
        x = self._value(value, self.logits)
        orders = mt.lgamma(mt.sum(x, -1) + 1) - mt.sum(mt.lgamma(x + 1), -1)
        return orders + mt.sum(weigh(x, self.logits), -1)

    def entropy(self) -> Tensor:
        n, logits = self.total_count, self.logits[..., None]
        k = mt.arange(n + 1, dtype=logits.dtype, device=logits.device)
        orders = mt.lgamma(k + 1)
        rest = log_of_rest(self.probs)[..., None]
        # Each class's count is binomial.
        chances = orders[n] - orders - mt.flip(orders) + weigh(k, logits) + weigh(n - k, rest)
        return n * self._draw.entropy() - orders[n] + mt.sum(mt.exp(chances) * orders, (-2, -1))


class MixtureSameFamily(Distribution):
    """A draw from the component that a `Categorical` picks, along their last batch axis.

    >>> d = mt.distributions
    >>> two_peaks = d.Normal(mt.tensor([-1.0, 3.0]), 0.1)
    >>> d.MixtureSameFamily(d.Categorical(mt.ones(2)), two_peaks).mean.item()
    1.0
    """

    mixture_distribution: Categorical
    component_distribution: Distribution

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(mixture_distribution, Categorical):
            raise TypeError("MixtureSameFamily: the mixture_distribution must be a Categorical")
        weights, shape = mixture_distribution.param_shape, component_distribution.batch_shape
        if weights[-1:] != shape[-1:] or not broadcasts_to(weights, shape):
            raise ShapeError(
                f"MixtureSameFamily: weights of shape {weights} do not suit components with the "
                f"batch shape {shape}"
            )
        self.mixture_distribution = mixture_distribution.expand(shape[:-1])
        self.component_distribution = component_distribution
        super().__init__(shape[:-1], component_distribution.event_shape, validate_args)

    def _stretch(self, batch_shape: Shape) -> None:
        count = self.component_distribution.batch_shape[-1]
        self.mixture_distribution = self.mixture_distribution.expand(batch_shape)
        self.component_distribution = self.component_distribution.expand((*batch_shape, count))

    @property
    def _axis(self) -> int:
        """Where the components lie, in a tensor that ends in an event."""
        return -1 - len(self._event_shape)

    def _averaged(self, x: Tensor) -> Tensor:
        probs = self.mixture_distribution.probs
        return mt.sum(probs.reshape(probs.shape + (1,) * len(self._event_shape)) * x, self._axis)

    @property
    def support(self) -> Constraint:
        return self.component_distribution.support

    @property
    def mean(self) -> Tensor:
        return self._averaged(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        parts = self.component_distribution
        offsets = parts.mean - mt.expand_dims(self.mean, self._axis)
        return self._averaged(parts.variance + offsets * offsets)

    @no_grad()
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        picks = self.mixture_distribution.sample(sample_shape)
        index = picks.reshape(picks.shape + (1,) * -self._axis)
        index = stretched(index, (*picks.shape, 1, *self._event_shape))
        drawn = mt.gather(self.component_distribution.sample(sample_shape), self._axis, index)
        return mt.squeeze(drawn, self._axis)

    def _for_each(self, value: Tensor | float) -> Tensor:
        return mt.expand_dims(self._floating(value, self.mixture_distribution.probs), self._axis)

    def log_prob(self, value: Tensor | float) -> Tensor:
        each = self.component_distribution.log_prob(self._for_each(value))
        return mt.logsumexp(each + self.mixture_distribution.logits, -1)

    def cdf(self, value: Tensor | float) -> Tensor:
        return self._averaged(self.component_distribution.cdf(self._for_each(value)))
