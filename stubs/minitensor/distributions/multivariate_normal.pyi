# Made from the source by tools/make_stubs.py.
"""The multivariate normal distribution."""

from collections.abc import Callable
from minitensor.core.modes import full_precision
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import lazy_property

class MultivariateNormal(Distribution):
    """Normal vectors with the mean `loc`. Give one of the three matrices; the others are lazy.

    `scale_tril` is the lower triangular L of the covariance LLᵀ, and the cheapest to give.

    >>> cloud = mt.distributions.MultivariateNormal(mt.zeros(2), scale_tril=3 * mt.eye(2))
    >>> cloud.variance
    tensor([9., 9.], shape=(2,), dtype=float32)
    """

    loc: Tensor
    _factor: Tensor

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None: ...
    def _check_parameters(self) -> None: ...
    def _for_batch(self, matrix: Tensor) -> Tensor: ...
    @lazy_property
    def scale_tril(self) -> Tensor:
        """The Cholesky factor of the covariance."""

    @lazy_property
    @full_precision
    def covariance_matrix(self) -> Tensor:
        """The covariance."""

    @lazy_property
    @full_precision
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""

    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    @full_precision
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor) -> Tensor: ...
    def entropy(self) -> Tensor: ...
    def _squared_distance(self, x: Tensor) -> Tensor:
        """Mahalanobis's, from the mean."""

    def _half_log_det(self) -> Tensor: ...

def solve_lower(lower: Tensor, b: Tensor) -> Tensor: ...
def _inverse(lower: Tensor) -> Tensor: ...
def _by_columns(function: Callable[[Tensor, Tensor], Tensor], matrix: Tensor, x: Tensor) -> Tensor:
    """A product or a solve for each vector. Those that share a matrix go in as its columns."""
