# Made from the source by tools/make_stubs.py.
"""Distribution: shapes, checks, and the methods that every distribution may have."""

from collections.abc import Callable, Mapping
from typing import Self
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions.constraints import Constraint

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

    has_rsample: bool = ...
    has_enumerate_support: bool = ...
    _batch_shape: Shape
    _event_shape: Shape
    _validate_args: bool = ...

    def __init__(
        self,
        batch_shape: ShapeLike = (),
        event_shape: ShapeLike = (),
        validate_args: bool | None = None,
    ) -> None: ...
    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Set what a `validate_args` of None means. It starts as True."""

    @property
    def batch_shape(self) -> Shape:
        """The axes along which the parameters differ, and draws are independent."""

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw from one distribution."""

    @property
    def arg_constraints(self) -> Mapping[str, Constraint]:
        """The set that each parameter must lie in, by its attribute's name."""

    @property
    def support(self) -> Constraint:
        """The set that draws lie in."""

    @property
    def mean(self) -> Tensor:
        """The expected value."""

    @property
    def mode(self) -> Tensor:
        """The most likely value."""

    @property
    def variance(self) -> Tensor:
        """The variance of each element of a draw."""

    @property
    def stddev(self) -> Tensor:
        """The root of the variance."""

    def sample(self, sample_shape: ShapeLike = ()) -> Tensor:
        """Draws, with no gradient."""

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        """Draws that have gradients with respect to the parameters, if `has_rsample`."""

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density, or of the probability, of each event in `value`."""

    def cdf(self, value: Tensor) -> Tensor:
        """The probability that a draw is at most `value`."""

    def icdf(self, value: Tensor) -> Tensor:
        """The quantiles: the inverse of `cdf`."""

    def entropy(self) -> Tensor:
        """The entropy of each distribution, in nats."""

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible draw, along a first axis. Without `expand`, batch axes have length 1."""

    def expand(self, batch_shape: ShapeLike) -> Self:
        """The same distributions, broadcast to a larger batch. No parameter is copied."""

    @property
    def _name(self) -> str: ...
    def _lacks(self, what: str) -> NotImplementedError: ...
    def _stretch(self, batch_shape: Shape) -> None:
        """Broadcast the parameters of a new copy."""

    def _parameters(self) -> dict[str, Tensor]:
        """The parameters, but for those that are lazy and have not been needed."""

    def _check_parameters(self) -> None: ...
    def _extended_shape(self, sample_shape: ShapeLike = ()) -> Shape: ...
    def _validate_sample(self, value: Tensor) -> None: ...
    def _check_shape(self, value: Tensor) -> None: ...
    def _value(self, value: Tensor | float, like: Tensor) -> Tensor:
        """The argument of `log_prob` or `cdf`, floating and checked."""

    def _probability(self, value: Tensor | float, like: Tensor) -> Tensor:
        """The same for `icdf`."""

    def _floating(self, value: Tensor | float, like: Tensor) -> Tensor: ...
    def _noise(self, draw: Callable[..., Tensor], sample_shape: ShapeLike, like: Tensor) -> Tensor:
        """Random numbers for a sample. Half precision would have too few to choose from."""

    def __repr__(self) -> str: ...
