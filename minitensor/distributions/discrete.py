"""Distributions of flags, classes and counts."""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, ShapeLike, as_ints
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import enforce
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import (
    common_shape,
    in_double,
    lazy_property,
    log_of,
    log_of_rest,
    parameters,
    probs_to_logits,
    stretched,
    weighted,
)
from minitensor.ops.checks import require
from minitensor.ops.families import cast
from minitensor.ops.losses import weigh


class _Finite(Distribution):
    """A distribution over a few outcomes, given by `probs` or by `logits`. The other is lazy."""

    has_enumerate_support = True
    _from_logits: bool

    def _given(self, probs: Tensor | float | None, logits: Tensor | float | None) -> Tensor:
        given = [x for x in (probs, logits) if x is not None]
        if len(given) != 1:
            raise ValueError(f"{self._name}: give either probs or logits, but not both")
        self._from_logits = probs is None
        return parameters(self._name, *given)[0]

    @property
    def _param(self) -> Tensor:
        given: Tensor = vars(self)["logits" if self._from_logits else "probs"]
        return given

    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` and of `logits`."""
        return self._param.shape

    def _listed(self, outcomes: Tensor, expand: bool) -> Tensor:
        count, batch = outcomes.shape[0], self._batch_shape
        outcomes = outcomes.reshape(count, *[1] * len(batch), *self._event_shape)
        return stretched(outcomes, self._extended_shape(count)) if expand else outcomes


class Bernoulli(_Finite):
    """1 with the probability `probs`, or with the log-odds `logits`; and otherwise 0.

    >>> mt.distributions.Bernoulli(mt.tensor([0.0, 1.0])).sample()
    tensor([0., 1.], shape=(2,), dtype=float32)
    """

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    support = constraints.boolean

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        given = self._given(probs, logits)
        vars(self)["logits" if self._from_logits else "probs"] = given
        super().__init__(given.shape, (), validate_args)

    @lazy_property
    def probs(self) -> Tensor:
        """The probability of a 1."""
        return mt.sigmoid(self._param)

    @lazy_property
    def logits(self) -> Tensor:
        """The logarithm of the odds of a 1."""
        return probs_to_logits(self._param, is_binary=True)

    def _logs(self) -> tuple[Tensor, Tensor]:
        """The logarithms of the probabilities of 0 and of 1."""
        if self._from_logits:
            return -mt.logaddexp(self.logits, 0), -mt.logaddexp(-self.logits, 0)
        return log_of_rest(self.probs), log_of(self.probs)

    def _rest(self) -> Tensor:
        """The probability of a 0."""
        return mt.sigmoid(-self.logits) if self._from_logits else 1 - self.probs

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return mt.where(self.probs == 0.5, math.nan, (self.probs > 0.5).to(self.probs.dtype))

    @property
    def variance(self) -> Tensor:
        return self.probs * self._rest()

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        # In double precision, or every chance below 2**-24 would count as that.
        shape, probs = self._extended_shape(sample_shape), self.probs.detach()
        return (mt.rand(shape, dtype=dtypes.float64, device=probs.device) < probs).to(probs.dtype)

    def log_prob(self, value: Tensor | float) -> Tensor:
        x, (of_0, of_1) = self._value(value, self._param), self._logs()
        return weigh(1 - x, of_0) + weigh(x, of_1)

    def entropy(self) -> Tensor:
        of_0, of_1 = self._logs()
        return -(weighted(self._rest(), of_0) + weighted(self.probs, of_1))

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._listed(
            mt.arange(2, dtype=self._param.dtype, device=self._param.device), expand
        )


class Classes(_Finite):
    """A choice among the classes along the last axis, however a draw is written."""

    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _is_one_hot: bool

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        given = self._given(probs, logits)
        shape = given._spec.shape
        if not (shape and shape[-1]):
            raise ShapeError(f"{self._name}: expected a last axis of classes, got {shape}")
        if self._from_logits:
            vars(self)["logits"] = mt.log_softmax(given, -1)
        else:
            vars(self)["probs"] = given / mt.sum(given, -1, keepdims=True)
        event_shape = shape[-1:] if self._is_one_hot else ()
        super().__init__(shape[:-1], event_shape, validate_args)
        if self._validate_args:
            self._check_given(given.detach())

    def _check_parameters(self) -> None:
        """`_check_given` does this, since normalising hides some faults, and the bad value."""

    def _check_given(self, given: Tensor) -> None:
        if self._from_logits:
            largest = mt.max(given, -1)
            rule = f"{self._name}: the largest of each row of logits must be finite"
            require(mt.isfinite(largest), largest, rule)
        else:
            enforce(constraints.nonnegative, given, f"{self._name}: probs")
            total = mt.sum(given, -1)
            rule = f"{self._name}: each row of probs must have a positive, finite sum"
            require((total > 0) & (total < math.inf), total, rule)

    @lazy_property
    def probs(self) -> Tensor:
        """The probability of each class."""
        return mt.exp(self._param)

    @lazy_property
    def logits(self) -> Tensor:
        """The logarithm of the probability of each class."""
        return log_of(self._param)

    def _classes(self, sample_shape: ShapeLike) -> Tensor:
        probs, lengths = self.probs.detach(), as_ints(self._name, sample_shape)
        count = math.prod(lengths)
        if count > 1 and probs.size:  # a race would need a number for each class of each draw
            drawn = mt.multinomial(probs.reshape(-1, probs.shape[-1]), count, replacement=True)
            return drawn.mT.reshape(lengths + self._batch_shape)
        # Each class arrives after an exponential wait, at the rate of its probability.
        u = mt.rand(lengths + probs._spec.shape, dtype=dtypes.float64, device=probs.device)
        return mt.argmax(mt.log(u) / abs(probs), -1)

    def _log_prob_of(self, classes: Tensor) -> Tensor:
        logits = self.logits
        shape = classes._spec.shape
        if shape != self._batch_shape:
            shape = common_shape(self._name, shape, self._batch_shape)
            classes = stretched(classes, shape)
            logits = stretched(logits, shape + logits.shape[-1:])
        return mt.reshape(mt.gather(logits, -1, mt.unsqueeze(classes, -1)), shape)

    def entropy(self) -> Tensor:
        return -mt.sum(weighted(self.probs, self.logits), -1)


class Categorical(Classes):
    """An index along the last axis of `probs` or `logits`. Neither need be normalised.

    >>> policy = mt.distributions.Categorical(logits=mt.tensor([[0.0, -mt.inf], [-mt.inf, 3.0]]))
    >>> action = policy.sample()
    >>> action.tolist(), policy.log_prob(action).tolist()
    ([0, 1], [0.0, 0.0])
    """

    _is_one_hot = False

    @property
    def support(self) -> constraints.Bounded:
        return constraints.integer_interval(0, self._param._spec.shape[-1] - 1)

    @property
    def mean(self) -> Tensor:
        return mt.full_like(self._param[..., 0], math.nan)  # classes are not amounts

    @property
    def mode(self) -> Tensor:
        return mt.argmax(self._param, -1)

    @property
    def variance(self) -> Tensor:
        return self.mean

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self._classes(sample_shape)

    def log_prob(self, value: Tensor | int) -> Tensor:
        value = as_tensor(self._name, value)
        if self._validate_args:
            self._validate_sample(value)
        if not value.ndim:
            value = value.to(self._param.device)
        return self._log_prob_of(cast(value, dtypes.int64))

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._listed(mt.arange(self._param.shape[-1], device=self._param.device), expand)


class OneHotCategorical(Classes):
    """A `Categorical` whose draws are vectors, with a 1 at the class and 0 elsewhere.

    >>> mt.distributions.OneHotCategorical(mt.tensor([0.0, 5.0, 0.0])).sample()
    tensor([0., 1., 0.], shape=(3,), dtype=float32)
    """

    support = constraints.one_hot
    _is_one_hot = True

    def _one_hot(self, classes: Tensor) -> Tensor:
        every = mt.arange(self._event_shape[0], device=classes.device)
        return (classes[..., None] == every).to(self._param.dtype)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return self._one_hot(mt.argmax(self._param, -1))

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self._one_hot(self._classes(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_prob_of(mt.argmax(self._value(value, self._param), -1))

    def enumerate_support(self, expand: bool = True) -> Tensor:
        every = mt.eye(self._event_shape[0], dtype=self._param.dtype, device=self._param.device)
        return self._listed(every, expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A `OneHotCategorical` whose `rsample` has the gradient of `probs`, which is biased.

    >>> logits = mt.zeros(3, requires_grad=True)
    >>> mt.distributions.OneHotCategoricalStraightThrough(logits=logits).rsample().requires_grad
    True
    """

    has_rsample = True

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Poisson(Distribution):
    """Counts, with the mean `rate`. They have the dtype of the rate.

    >>> mt.distributions.Poisson(2.0).log_prob(0).item()
    -2.0
    """

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Tensor

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = parameters(self._name, rate)
        super().__init__(self.rate.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def mode(self) -> Tensor:
        return mt.floor(self.rate)

    @property
    def variance(self) -> Tensor:
        return self.rate

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        return mt.poisson(stretched(self.rate.detach(), self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor | float) -> Tensor:
        return _poisson_log_prob(self._value(value, self.rate), self.rate)


@in_double
def _poisson_log_prob(count: Tensor, rate: Tensor) -> Tensor:
    return weigh(count, log_of(rate)) - rate - mt.lgamma(count + 1)
