# Made from the source by tools/make_stubs.py.
"""The gamma distribution, and those whose draws are made of its draws.

Those draws have implicit gradients: Figurnov, Mohamed and Mnih, "Implicit Reparameterization
Gradients" (2018). They are taken as logarithms, which a tiny concentration does not underflow.
"""

from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import in_double

def log_beta(a: Tensor) -> Tensor:
    """The logarithm of the beta function of the numbers along the last axis."""

def mean_log_shares(a: Tensor) -> Tensor:
    """The mean of log x over a Dirichlet distribution."""

@in_double
def _gamma_log_prob(x: Tensor, a: Tensor, rate: Tensor) -> Tensor: ...
@in_double
def _gamma_entropy(a: Tensor, rate: Tensor) -> Tensor: ...
@in_double
def _dirichlet_log_prob(x: Tensor, a: Tensor) -> Tensor: ...
@in_double
def _dirichlet_entropy(a: Tensor) -> Tensor: ...
@in_double
def _beta_log_prob(x: Tensor, a: Tensor, b: Tensor) -> Tensor: ...
@in_double
def _student_normaliser(df: Tensor) -> Tensor: ...
@in_double
def _student_entropy(df: Tensor) -> Tensor: ...

class Gamma(Distribution):
    """A density in proportion to x^(concentration - 1)·exp(-rate·x), from 0 up.

    >>> mt.distributions.Gamma(3.0, 2.0).mean.item()
    1.5
    """

    concentration: Tensor
    rate: Tensor

    def __init__(
        self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None
    ) -> None: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def cdf(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...

class Dirichlet(Distribution):
    """Vectors of shares that sum to 1, with a density in proportion to ∏ x^(concentration - 1).

    >>> mt.distributions.Dirichlet(mt.tensor([1.0, 3.0])).mean
    tensor([0.25, 0.75], shape=(2,), dtype=float32)
    """

    concentration: Tensor

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor) -> Tensor: ...
    def entropy(self) -> Tensor: ...

class Beta(Distribution):
    """A density in proportion to x^(concentration1 - 1)·(1 - x)^(concentration0 - 1), on [0, 1].

    >>> mt.distributions.Beta(1.0, 3.0).mean.item()
    0.25
    """

    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self,
        concentration1: Tensor | float,
        concentration0: Tensor | float,
        validate_args: bool | None = None,
    ) -> None: ...
    def _as_pair(self) -> Dirichlet:
        """The distribution of (x, 1 - x)."""

    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...

class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, moved to `loc` and stretched by `scale`.

    >>> mt.distributions.StudentT(4.0).variance.item()
    2.0
    """

    df: Tensor
    loc: Tensor
    scale: Tensor

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...
