"""The multivariate normal distribution."""

from __future__ import annotations

import math
from collections.abc import Callable

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.modes import full_precision
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import enforce
from minitensor.distributions.continuous import HALF_LOG_TAU
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import common_shape, floating, lazy_property, stretched


class MultivariateNormal(Distribution):
    """Normal vectors with the mean `loc`. Give one of the three matrices; the others are lazy.

    `scale_tril` is the lower triangular L of the covariance LLᵀ, and the cheapest to give.

    >>> cloud = mt.distributions.MultivariateNormal(mt.zeros(2), scale_tril=3 * mt.eye(2))
    >>> cloud.variance
    tensor([9., 9.], shape=(2,), dtype=float32)
    """

    arg_constraints = {
        "loc": constraints.real_vector,
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }
    support = constraints.real_vector
    has_rsample = True
    loc: Tensor
    _factor: Tensor  # L, with only the batch axes that its matrix was given with

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        matrices = {
            "covariance_matrix": covariance_matrix,
            "precision_matrix": precision_matrix,
            "scale_tril": scale_tril,
        }
        given = [(name, x) for name, x in matrices.items() if x is not None]
        if len(given) != 1:
            raise ValueError(f"{self._name}: give just one of {', '.join(matrices)}")
        ((name, matrix),) = given
        loc, matrix = floating(self._name, loc, matrix)
        size = matrix.shape[-1:]
        if (
            not loc.ndim
            or matrix.ndim < 2
            or matrix.shape[-2:] != size * 2
            or loc.shape[-1:] not in (size, (1,))
        ):
            raise ShapeError(
                f"{self._name}: loc must be (..., n) and {name} (..., n, n), got {loc.shape} and "
                f"{matrix.shape}"
            )
        batch = common_shape(self._name, loc.shape[:-1], matrix.shape[:-2])
        self.loc = stretched(loc, batch + size)
        vars(self)[name] = stretched(matrix, batch + size * 2)
        super().__init__(batch, size, validate_args)
        if self._validate_args:  # one that is not positive definite fails to be factored
            needed = constraints.lower_cholesky if name == "scale_tril" else constraints.symmetric
            enforce(needed, matrix, f"{self._name}: {name}")
        if name == "covariance_matrix":
            matrix = mt.linalg.cholesky(matrix)
        elif name == "precision_matrix":  # P = UUᵀ with U upper, so that L = U⁻ᵀ
            upper = mt.flip(mt.linalg.cholesky(mt.flip(matrix, (-2, -1))), (-2, -1))
            matrix = _inverse(upper.mT)
        self._factor = matrix

    def _check_parameters(self) -> None:
        enforce(constraints.real, self.loc, f"{self._name}: loc")

    def _for_batch(self, matrix: Tensor) -> Tensor:
        return stretched(matrix, self._batch_shape + self._event_shape * 2)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The Cholesky factor of the covariance."""
        return self._for_batch(self._factor)

    @lazy_property
    @full_precision
    def covariance_matrix(self) -> Tensor:
        """The covariance."""
        return self._for_batch(self._factor @ self._factor.mT)

    @lazy_property
    @full_precision
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        inverse = _inverse(self._factor)
        return self._for_batch(inverse.mT @ inverse)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return stretched(mt.sum(self._factor * self._factor, -1), self.loc.shape)

    @full_precision
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor:
        z = self._noise(mt.randn, sample_shape, self.loc)
        return (self.loc + _by_columns(mt.matmul, self._factor, z)).to(self.loc.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._squared_distance(self._value(value, self.loc))
        return -0.5 * distance - self._half_log_det() - self._event_shape[0] * HALF_LOG_TAU

    def entropy(self) -> Tensor:
        entropy = self._half_log_det() + self._event_shape[0] * (0.5 + HALF_LOG_TAU)
        return stretched(entropy, self._batch_shape)

    def _squared_distance(self, x: Tensor) -> Tensor:
        """Mahalanobis's, from the mean."""
        z = _by_columns(solve_lower, self._factor, x - self.loc)
        return mt.sum(z * z, -1)

    def _half_log_det(self) -> Tensor:
        return mt.sum(mt.log(mt.linalg.diagonal(self._factor)), -1)


def solve_lower(lower: Tensor, b: Tensor) -> Tensor:
    return mt.linalg.solve_triangular(lower, b, upper=False)


def _inverse(lower: Tensor) -> Tensor:
    return solve_lower(lower, mt.eye(lower.shape[-1], dtype=lower.dtype, device=lower.device))


def _by_columns(function: Callable[[Tensor, Tensor], Tensor], matrix: Tensor, x: Tensor) -> Tensor:
    """A product or a solve for each vector. Those that share a matrix go in as its columns."""
    shared = x.ndim - (matrix.ndim - 1)
    columns = mt.moveaxis(x.reshape(math.prod(x.shape[:shared]), *x.shape[shared:]), 0, -1)
    return mt.moveaxis(function(matrix, columns), -1, 0).reshape(x.shape)
