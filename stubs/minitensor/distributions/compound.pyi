# Made from the source by tools/make_stubs.py.
"""Distributions that are built on a choice among classes."""

from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions.constraints import Constraint
from minitensor.distributions.discrete import Categorical
from minitensor.distributions.distribution import Distribution

class Multinomial(Distribution):
    """How often each class comes up in `total_count` draws. `log_prob` takes any total.

    >>> dice = mt.distributions.Multinomial(600, mt.ones(6))
    >>> dice.sample().sum().item()
    600.0
    """

    total_count: int

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None: ...
    def _check_parameters(self) -> None:
        """The `Categorical` has checked them."""

    def _stretch(self, batch_shape: Shape) -> None: ...
    @property
    def probs(self) -> Tensor:
        """Each class's chance in one draw."""

    @property
    def logits(self) -> Tensor:
        """The logarithms of `probs`."""

    @property
    def mean(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...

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
    ) -> None: ...
    def _stretch(self, batch_shape: Shape) -> None: ...
    @property
    def _axis(self) -> int:
        """Where the components lie, in a tensor that ends in an event."""

    def _averaged(self, x: Tensor) -> Tensor: ...
    @property
    def support(self) -> Constraint: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    @no_grad()
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def _for_each(self, value: Tensor | float) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def cdf(self, value: Tensor | float) -> Tensor: ...
