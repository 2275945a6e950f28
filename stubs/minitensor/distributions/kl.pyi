# Made from the source by tools/make_stubs.py.
"""The Kullback-Leibler divergence of pairs of distributions, in closed form."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar
from minitensor.core.tensor import Tensor
from minitensor.distributions.continuous import Exponential, Laplace, Normal, Uniform
from minitensor.distributions.derived import Independent, TransformedDistribution
from minitensor.distributions.discrete import Bernoulli, Categorical, OneHotCategorical, Poisson
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.gamma import Beta, Dirichlet, Gamma
from minitensor.distributions.multivariate_normal import MultivariateNormal

_Rule = TypeVar("_Rule", bound=Callable[[Any, Any], Tensor])
_rules: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = ...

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

def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p ‖ q), the mean of log p(x) - log q(x) over p, for each pair of the broadcast batches.

    >>> d = mt.distributions
    >>> d.kl_divergence(d.Normal(2.0, 1.0), d.Normal(0.0, 1.0)).item()
    2.0
    """

def _no_rule(p: object, q: object, detail: str = "") -> NotImplementedError: ...
def _for_each(
    kinds: tuple[type[Distribution], ...], q: type[Distribution]
) -> Callable[[_Rule], _Rule]: ...
@register_kl(Normal, Normal)
def _normals(p: Normal, q: Normal) -> Tensor: ...
@register_kl(Laplace, Laplace)
def _laplaces(p: Laplace, q: Laplace) -> Tensor: ...
@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normals(p: MultivariateNormal, q: MultivariateNormal) -> Tensor: ...
@register_kl(Gamma, Gamma)
def _gammas(p: Gamma, q: Gamma) -> Tensor: ...
@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Dirichlet, q: Dirichlet) -> Tensor: ...
@register_kl(Beta, Beta)
def _betas(p: Beta, q: Beta) -> Tensor: ...
@register_kl(Bernoulli, Bernoulli)
def _bernoullis(p: Bernoulli, q: Bernoulli) -> Tensor: ...
@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _classes(p: Categorical | OneHotCategorical, q: Categorical | OneHotCategorical) -> Tensor: ...
@register_kl(Poisson, Poisson)
def _poissons(p: Poisson, q: Poisson) -> Tensor: ...
@register_kl(Independent, Independent)
def _independents(p: Independent[Distribution], q: Independent[Distribution]) -> Tensor: ...
@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor: ...

_Positive: TypeAlias = Beta | Exponential | Gamma | Uniform

@_for_each((Beta, Exponential, Gamma, Laplace, Uniform), Normal)
def _to_normal(p: Distribution, q: Normal) -> Tensor: ...
@register_kl(Normal, Laplace)
def _normal_to_laplace(p: Normal, q: Laplace) -> Tensor: ...
@_for_each((Beta, Exponential, Gamma, Uniform), Exponential)
def _to_exponential(p: _Positive, q: Exponential) -> Tensor: ...
@_for_each((Beta, Exponential, Uniform), Gamma)
def _to_gamma(p: Beta | Exponential | Uniform, q: Gamma) -> Tensor: ...
@register_kl(Uniform, Beta)
def _uniform_to_beta(p: Uniform, q: Beta) -> Tensor: ...
@_for_each((Beta, Uniform), Uniform)
def _to_uniform(p: Beta | Uniform, q: Uniform) -> Tensor: ...
@register_kl(Bernoulli, Poisson)
def _bernoulli_to_poisson(p: Bernoulli, q: Poisson) -> Tensor: ...
@_for_each((Exponential, Gamma, Laplace, Normal), Beta)
@_for_each((Exponential, Gamma, Laplace, Normal), Uniform)
@_for_each((Laplace, Normal), Exponential)
@_for_each((Laplace, Normal), Gamma)
@register_kl(Poisson, Bernoulli)
def _infinite(p: Distribution, q: Distribution) -> Tensor: ...
def _if_within(
    p: _Positive, low: Tensor | float, high: Tensor | float, result: Tensor
) -> Tensor: ...
def _mean_log_between(low: Tensor, high: Tensor) -> Tensor:
    """The mean of log x over an interval. Below 0 it is finite, and means nothing."""
