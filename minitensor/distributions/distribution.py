"""Distribution: shapes, checks, and the methods that every distribution may have."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Self

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import Shape, ShapeLike, as_ints, broadcasts_to
from minitensor.core.tensor import Tensor
from minitensor.core.watching import settings
from minitensor.distributions import constraints
from minitensor.distributions.constraints import Constraint, enforce
from minitensor.distributions.utils import common_shape, is_number, lazy_property, stretched


class Distribution:
    """A batch of distributions. A draw has the shape `(*sample_shape, *batch_shape, *event_shape)`.

    Parameters outside `arg_constraints`, and values outside `support`, raise ValueError unless
    `validate_args` is false. A subclass sets its parameters as attributes, and then calls this.

    >>> class Triangle(mt.distributions.Distribution):
    ...     support = mt.distributions.constraints.unit_interval
    ...
    ...     def log_prob(self, value: mt.Tensor) -> mt.Tensor:
    ...         self._validate_sample(value)
    ...         return mt.log(2 * value)
    >>> Triangle().log_prob(mt.tensor(0.5)).item()
    0.0
    """

    has_rsample: bool = False
    has_enumerate_support: bool = False
    _batch_shape: Shape
    _event_shape: Shape
    _validate_args: bool = True

    def __init__(
        self,
        batch_shape: ShapeLike = (),
        event_shape: ShapeLike = (),
        validate_args: bool | None = None,
    ) -> None:
        self._batch_shape = as_ints(self._name, batch_shape)
        self._event_shape = as_ints(self._name, event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            self._check_parameters()

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Set what a `validate_args` of None means. It starts as True."""
        if not isinstance(value, bool):
            raise ValueError(f"set_default_validate_args: expected True or False, got {value!r}")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Shape:
        """The axes along which the parameters differ, and draws are independent."""
        return self._batch_shape

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw from one distribution."""
        return self._event_shape

    @property
    def arg_constraints(self) -> Mapping[str, Constraint]:
        """The set that each parameter must lie in, by its attribute's name."""
        return {}

    @property
    def support(self) -> Constraint:
        """The set that draws lie in."""
        return constraints.with_event_dim(constraints.real, len(self._event_shape))

    # What each distribution defines

    @property
    def mean(self) -> Tensor:
        """The expected value."""
        raise self._lacks("mean")

    @property
    def mode(self) -> Tensor:
        """The most likely value."""
        raise self._lacks("mode")

    @property
    def variance(self) -> Tensor:
        """The variance of each element of a draw."""
        raise self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        """The root of the variance."""
        return mt.sqrt(self.variance)

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        """Draws, with no gradient."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        """Draws that have gradients with respect to the parameters, if `has_rsample`."""
        raise self._lacks("rsample")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density, or of the probability, of each event in `value`."""
        raise self._lacks("log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        """The probability that a draw is at most `value`."""
        raise self._lacks("cdf")

    def icdf(self, value: Tensor) -> Tensor:
        """The quantiles: the inverse of `cdf`."""
        raise self._lacks("icdf")

    def entropy(self) -> Tensor:
        """The entropy of each distribution, in nats."""
        raise self._lacks("entropy")

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""
        return mt.exp(self.entropy())

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible draw, along a first axis. Without `expand`, batch axes have length 1."""
        raise self._lacks("enumerate_support")

    def expand(self, batch_shape: ShapeLike) -> Self:
        """The same distributions, broadcast to a larger batch. No parameter is copied."""
        shape = as_ints(f"{self._name}.expand", batch_shape)
        if not broadcasts_to(self._batch_shape, shape):
            raise ShapeError(
                f"{self._name}.expand: the batch shape {self._batch_shape} does not broadcast "
                f"to {shape}"
            )
        new = copy.copy(self)
        new._stretch(shape)
        new._batch_shape = shape
        return new

    # For subclasses

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{self._name} has no {what}")

    def _stretch(self, batch_shape: Shape) -> None:
        """Broadcast the parameters of a new copy."""
        own = vars(self)
        for name, constraint in self.arg_constraints.items():
            if isinstance(x := own.get(name), Tensor):
                own[name] = stretched(x, batch_shape + x.shape[x.ndim - constraint.event_dim :])

    def _parameters(self) -> dict[str, Tensor]:
        """The parameters, but for those that are lazy and have not been needed."""
        kind, own = type(self), vars(self)
        return {
            name: getattr(self, name)
            for name in self.arg_constraints
            if name in own or not isinstance(getattr(kind, name, None), lazy_property)
        }

    def _check_parameters(self) -> None:
        sets = self.arg_constraints
        for name, x in self._parameters().items():
            enforce(sets[name], as_tensor(self._name, x), f"{self._name}: {name}")

    def _extended_shape(self, sample_shape: ShapeLike = ()) -> Shape:
        return as_ints(self._name, sample_shape) + self._batch_shape + self._event_shape

    def _validate_sample(self, value: Tensor) -> None:
        self._check_shape(value)
        enforce(self.support, value, f"{self._name}: a value")

    def _check_shape(self, value: Tensor) -> None:
        shape = value._spec.shape
        batch = len(shape) - len(self._event_shape)
        if batch < 0 or shape[batch:] != self._event_shape:
            raise ShapeError(
                f"{self._name}: a value's shape must end in {self._event_shape}, got {shape}"
            )
        if shape[:batch] != self._batch_shape:
            common_shape(self._name, shape[:batch], self._batch_shape)

    def _value(self, value: Tensor | float, like: Tensor) -> Tensor:
        """The argument of `log_prob` or `cdf`, floating and checked."""
        value = self._floating(value, like)
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _probability(self, value: Tensor | float, like: Tensor) -> Tensor:
        """The same for `icdf`."""
        value = self._floating(value, like)
        if self._validate_args:
            enforce(constraints.unit_interval, value, f"{self._name}: a probability")
        return value

    def _floating(self, value: Tensor | float, like: Tensor) -> Tensor:
        if is_number(value):
            return mt.tensor(value, dtype=like.dtype, device=like.device)
        value = as_tensor(self._name, value)
        return value if value.dtype in dtypes.REAL else value.astype(like.dtype)

    def _noise(self, draw: Callable[..., Tensor], sample_shape: ShapeLike, like: Tensor) -> Tensor:
        """Random numbers for a sample. Half precision would have too few to choose from."""
        dtype = dtypes.compute_dtype(like.dtype)
        return draw(self._extended_shape(sample_shape), dtype=dtype, device=like.device)

    def __repr__(self) -> str:
        shown = [
            f"{name}: {x.shape}" if getattr(x, "ndim", 0) else f"{name}: {float(x):g}"
            for name, x in self._parameters().items()
        ]
        return f"{self._name}({', '.join(shown)})"


settings.append(lambda: None if Distribution._validate_args else "unvalidated")
