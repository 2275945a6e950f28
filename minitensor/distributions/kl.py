"""The Kullback-Leibler divergence of pairs of distributions, in closed form."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.distributions.continuous import HALF_LOG_TAU, Exponential, Laplace, Normal, Uniform
from minitensor.distributions.derived import Independent, TransformedDistribution
from minitensor.distributions.discrete import Bernoulli, Categorical, OneHotCategorical, Poisson
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.gamma import Beta, Dirichlet, Gamma, log_beta, mean_log_shares
from minitensor.distributions.multivariate_normal import MultivariateNormal, solve_lower
from minitensor.distributions.utils import (
    common_shape,
    in_double,
    log_of,
    stretched,
    sum_last,
    weighted,
)

_Rule = TypeVar("_Rule", bound=Callable[[Any, Any], Tensor])
_rules: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type[Distribution], type_q: type[Distribution]) -> Callable[[_Rule], _Rule]:
    """A decorator that gives `kl_divergence` a function for two classes and their subclasses.

    The rule for the nearest class of p is used, and among those, for the nearest class of q.

    >>> class Standard(mt.distributions.Normal):
    ...     def __init__(self) -> None:
    ...         super().__init__(0.0, 1.0)
    >>> @mt.distributions.register_kl(Standard, Standard)
    ... def _(p: Standard, q: Standard) -> mt.Tensor:
    ...     return mt.zeros(())
    >>> mt.distributions.kl_divergence(Standard(), Standard()).item()
    0.0
    """
    for kind in (type_p, type_q):
        if not (isinstance(kind, type) and issubclass(kind, Distribution)):
            raise TypeError(f"register_kl: expected a subclass of Distribution, got {kind!r:.60}")

    def register(rule: _Rule) -> _Rule:
        _rules[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p ‖ q), the mean of log p(x) - log q(x) over p, for each pair of the broadcast batches.

    >>> d = mt.distributions
    >>> d.kl_divergence(d.Normal(2.0, 1.0), d.Normal(0.0, 1.0)).item()
    2.0
    """
    pairs = ((a, b) for a in type(p).__mro__ for b in type(q).__mro__)
    rule = next((_rules[pair] for pair in pairs if pair in _rules), None)
    if rule is None:
        raise _no_rule(p, q)
    if p.event_shape != q.event_shape:
        raise ShapeError(
            f"kl_divergence: the event shapes {p.event_shape} and {q.event_shape} differ"
        )
    common_shape("kl_divergence", p.batch_shape, q.batch_shape)
    return rule(p, q)


def _no_rule(p: object, q: object, detail: str = "") -> NotImplementedError:
    return NotImplementedError(
        f"kl_divergence: there is no rule for {type(p).__name__} and {type(q).__name__}{detail}; "
        "add one with register_kl, or average p.log_prob(x) - q.log_prob(x) over draws from p"
    )


def _for_each(
    kinds: tuple[type[Distribution], ...], q: type[Distribution]
) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        for p in kinds:
            register_kl(p, q)(rule)
        return rule

    return register


# Two of a kind


@register_kl(Normal, Normal)
def _normals(p: Normal, q: Normal) -> Tensor:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return 0.5 * (ratio * ratio + gap * gap - 1) - mt.log(ratio)


@register_kl(Laplace, Laplace)
def _laplaces(p: Laplace, q: Laplace) -> Tensor:
    ratio, gap = p.scale / q.scale, abs(p.loc - q.loc)
    return gap / q.scale + ratio * mt.exp(-gap / p.scale) - mt.log(ratio) - 1


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normals(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    ratio = solve_lower(q._factor, p._factor)
    squares = mt.sum(ratio * ratio, (-2, -1)) + q._squared_distance(p.loc)
    return q._half_log_det() - p._half_log_det() + 0.5 * (squares - p.event_shape[0])


@register_kl(Gamma, Gamma)
def _gammas(p: Gamma, q: Gamma) -> Tensor:
    @in_double
    def divergence(a: Tensor, b: Tensor, of_p: Tensor, of_q: Tensor) -> Tensor:
        shapes = mt.lgamma(b) - mt.lgamma(a) + (a - b) * mt.digamma(a)
        return shapes + a * (of_q / of_p - 1) - b * mt.log(of_q / of_p)

    return divergence(p.concentration, q.concentration, p.rate, q.rate)


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Dirichlet, q: Dirichlet) -> Tensor:
    @in_double
    def divergence(a: Tensor, b: Tensor) -> Tensor:
        return log_beta(b) - log_beta(a) + mt.sum((a - b) * mean_log_shares(a), -1)

    return divergence(p.concentration, q.concentration)


@register_kl(Beta, Beta)
def _betas(p: Beta, q: Beta) -> Tensor:
    return _dirichlets(p._as_pair(), q._as_pair())


@register_kl(Bernoulli, Bernoulli)
def _bernoullis(p: Bernoulli, q: Bernoulli) -> Tensor:
    (p0, p1), (q0, q1) = p._logs(), q._logs()
    return weighted(p._rest(), p0 - q0) + weighted(p.probs, p1 - q1)


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _classes(p: Categorical | OneHotCategorical, q: Categorical | OneHotCategorical) -> Tensor:
    counts = p.param_shape[-1], q.param_shape[-1]
    if counts[0] != counts[1]:
        raise ShapeError(f"kl_divergence: p has {counts[0]} classes, but q has {counts[1]}")
    return mt.sum(weighted(p.probs, p.logits - q.logits), -1)


@register_kl(Poisson, Poisson)
def _poissons(p: Poisson, q: Poisson) -> Tensor:
    return in_double(lambda a, b: weighted(a, log_of(a) - log_of(b)) + b - a)(p.rate, q.rate)


@register_kl(Independent, Independent)
def _independents(p: Independent[Distribution], q: Independent[Distribution]) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise _no_rule(p, q, " that take different numbers of axes")
    return sum_last(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    if p.transforms != q.transforms:
        raise _no_rule(p, q, " with different transforms")
    return kl_divergence(p.base_dist, q.base_dist)


# Two kinds. The divergence is the mean of -log q(x), less p's entropy, and that mean needs only a
# few of p's moments. It is infinite if p can give what q cannot.

_Positive: TypeAlias = Beta | Exponential | Gamma | Uniform  # or so it must be, to be finite


@_for_each((Beta, Exponential, Gamma, Laplace, Uniform), Normal)
def _to_normal(p: Distribution, q: Normal) -> Tensor:
    squares = (p.variance + (p.mean - q.loc) ** 2) / q.variance
    return 0.5 * squares + mt.log(q.scale) + HALF_LOG_TAU - p.entropy()


@register_kl(Normal, Laplace)
def _normal_to_laplace(p: Normal, q: Laplace) -> Tensor:
    z = (p.loc - q.loc) / (math.sqrt(2) * p.scale)
    distance = math.sqrt(2) * p.scale * (mt.exp(-z * z) / math.sqrt(math.pi) + z * mt.erf(z))
    return distance / q.scale + mt.log(2 * q.scale) - p.entropy()


@_for_each((Beta, Exponential, Gamma, Uniform), Exponential)
def _to_exponential(p: _Positive, q: Exponential) -> Tensor:
    return _if_within(p, 0, math.inf, q.rate * p.mean - mt.log(q.rate) - p.entropy())


@_for_each((Beta, Exponential, Uniform), Gamma)
def _to_gamma(p: Beta | Exponential | Uniform, q: Gamma) -> Tensor:
    if isinstance(p, Beta):
        mean_log = mean_log_shares(p._as_pair().concentration)[..., 0]
    elif isinstance(p, Exponential):
        mean_log = -np.euler_gamma - mt.log(p.rate)
    else:
        mean_log = _mean_log_between(p.low, p.high)
    a = q.concentration
    surprise = mt.lgamma(a) - a * mt.log(q.rate) - (a - 1) * mean_log + q.rate * p.mean
    return _if_within(p, 0, math.inf, surprise - p.entropy())


@register_kl(Uniform, Beta)
def _uniform_to_beta(p: Uniform, q: Beta) -> Tensor:
    of_1 = (q.concentration1 - 1) * _mean_log_between(p.low, p.high)
    of_0 = (q.concentration0 - 1) * _mean_log_between(1 - p.high, 1 - p.low)
    return _if_within(p, 0, 1, log_beta(q._as_pair().concentration) - of_1 - of_0 - p.entropy())


@_for_each((Beta, Uniform), Uniform)
def _to_uniform(p: Beta | Uniform, q: Uniform) -> Tensor:
    return _if_within(p, q.low, q.high, q.entropy() - p.entropy())


@register_kl(Bernoulli, Poisson)
def _bernoulli_to_poisson(p: Bernoulli, q: Poisson) -> Tensor:
    return q.rate - weighted(p.probs, log_of(q.rate)) - p.entropy()


@_for_each((Exponential, Gamma, Laplace, Normal), Beta)
@_for_each((Exponential, Gamma, Laplace, Normal), Uniform)
@_for_each((Laplace, Normal), Exponential)
@_for_each((Laplace, Normal), Gamma)
@register_kl(Poisson, Bernoulli)
def _infinite(p: Distribution, q: Distribution) -> Tensor:
    shape = common_shape("kl_divergence", p.batch_shape, q.batch_shape)
    return mt.full_like(stretched(p.mean, shape), math.inf)


def _if_within(p: _Positive, low: Tensor | float, high: Tensor | float, result: Tensor) -> Tensor:
    within = (p.support.lower_bound >= low) & (p.support.upper_bound <= high)
    return mt.where(within, result, math.inf) if isinstance(within, Tensor) else result


def _mean_log_between(low: Tensor, high: Tensor) -> Tensor:
    """The mean of log x over an interval. Below 0 it is finite, and means nothing."""
    ends = [weighted(x, log_of(abs(x))) for x in (low, high)]
    return (ends[1] - ends[0]) / (high - low) - 1
