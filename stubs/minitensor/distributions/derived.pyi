# Made from the source by tools/make_stubs.py.
"""Distributions that are made from another."""

from collections.abc import Sequence
from typing import Generic, TypeVar
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions.constraints import Constraint
from minitensor.distributions.continuous import Normal
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.transforms import ComposeTransform, Transform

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
    ) -> None: ...
    def _stretch(self, batch_shape: Shape) -> None: ...
    @property
    def support(self) -> Constraint: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor) -> Tensor: ...
    def entropy(self) -> Tensor: ...
    def enumerate_support(self, expand: bool = True) -> Tensor: ...
    def __repr__(self) -> str: ...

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
    ) -> None: ...
    @property
    def _whole(self) -> ComposeTransform: ...
    def _stretch(self, batch_shape: Shape) -> None: ...
    @property
    def support(self) -> Constraint: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor) -> Tensor: ...
    def cdf(self, value: Tensor) -> Tensor: ...
    def icdf(self, value: Tensor) -> Tensor: ...
    def _checked_value(self, value: Tensor) -> Tensor: ...
    def _rising(self, p: Tensor) -> Tensor:
        """A probability, or its complement where the transforms reverse the order."""

    def __repr__(self) -> str: ...

class LogNormal(TransformedDistribution):
    """The exponential of a `Normal(loc, scale)`.

    >>> mt.distributions.LogNormal(0.0, 1.0).icdf(0.5).item()
    1.0
    """

    base_dist: Normal

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None
    ) -> None: ...
    @property
    def loc(self) -> Tensor:
        """The mean of the logarithm."""

    @property
    def scale(self) -> Tensor:
        """The standard deviation of the logarithm."""

    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def cdf(self, value: Tensor | float) -> Tensor: ...
    def icdf(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...

def _checked(owner: str, base: Distribution) -> Distribution: ...
def _giving(base: Distribution, shape: Shape) -> Distribution:
    """A distribution, expanded so that its draws have a shape."""
