# Made from the source by tools/make_stubs.py.
"""Distributions of flags, classes and counts."""

from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.distribution import Distribution
from minitensor.distributions.utils import in_double, lazy_property

class _Finite(Distribution):
    """A distribution over a few outcomes, given by `probs` or by `logits`. The other is lazy."""

    _from_logits: bool

    def _given(self, probs: Tensor | float | None, logits: Tensor | float | None) -> Tensor: ...
    @property
    def _param(self) -> Tensor: ...
    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` and of `logits`."""

    def _listed(self, outcomes: Tensor, expand: bool) -> Tensor: ...

class Bernoulli(_Finite):
    """1 with the probability `probs`, or with the log-odds `logits`; and otherwise 0.

    >>> mt.distributions.Bernoulli(mt.tensor([0.0, 1.0])).sample()
    tensor([0., 1.], shape=(2,), dtype=float32)
    """

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None: ...
    @lazy_property
    def probs(self) -> Tensor:
        """The probability of a 1."""

    @lazy_property
    def logits(self) -> Tensor:
        """The logarithm of the odds of a 1."""

    def _logs(self) -> tuple[Tensor, Tensor]:
        """The logarithms of the probabilities of 0 and of 1."""

    def _rest(self) -> Tensor:
        """The probability of a 0."""

    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...
    def entropy(self) -> Tensor: ...
    def enumerate_support(self, expand: bool = True) -> Tensor: ...

class Classes(_Finite):
    """A choice among the classes along the last axis, however a draw is written."""

    _is_one_hot: bool

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None: ...
    def _check_parameters(self) -> None:
        """`_check_given` does this, since normalising hides some faults, and the bad value."""

    def _check_given(self, given: Tensor) -> None: ...
    @lazy_property
    def probs(self) -> Tensor:
        """The probability of each class."""

    @lazy_property
    def logits(self) -> Tensor:
        """The logarithm of the probability of each class."""

    def _classes(self, sample_shape: ShapeLike) -> Tensor: ...
    def _log_prob_of(self, classes: Tensor) -> Tensor: ...
    def entropy(self) -> Tensor: ...

class Categorical(Classes):
    """An index along the last axis of `probs` or `logits`. Neither need be normalised.

    >>> policy = mt.distributions.Categorical(logits=mt.tensor([[0.0, -mt.inf], [-mt.inf, 3.0]]))
    >>> action = policy.sample()
    >>> action.tolist(), policy.log_prob(action).tolist()
    ([0, 1], [0.0, 0.0])
    """

    @property
    def support(self) -> constraints.Bounded: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | int) -> Tensor: ...
    def enumerate_support(self, expand: bool = True) -> Tensor: ...

class OneHotCategorical(Classes):
    """A `Categorical` whose draws are vectors, with a 1 at the class and 0 elsewhere.

    >>> mt.distributions.OneHotCategorical(mt.tensor([0.0, 5.0, 0.0])).sample()
    tensor([0., 1., 0.], shape=(3,), dtype=float32)
    """

    def _one_hot(self, classes: Tensor) -> Tensor: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor) -> Tensor: ...
    def enumerate_support(self, expand: bool = True) -> Tensor: ...

class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A `OneHotCategorical` whose `rsample` has the gradient of `probs`, which is biased.

    >>> logits = mt.zeros(3, requires_grad=True)
    >>> mt.distributions.OneHotCategoricalStraightThrough(logits=logits).rsample().requires_grad
    True
    """

    def rsample(self, sample_shape: ShapeLike = ()) -> Tensor: ...

class Poisson(Distribution):
    """Counts, with the mean `rate`. They have the dtype of the rate.

    >>> mt.distributions.Poisson(2.0).log_prob(0).item()
    -2.0
    """

    rate: Tensor

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None: ...
    @property
    def mean(self) -> Tensor: ...
    @property
    def mode(self) -> Tensor: ...
    @property
    def variance(self) -> Tensor: ...
    def sample(self, sample_shape: ShapeLike = ()) -> Tensor: ...
    def log_prob(self, value: Tensor | float) -> Tensor: ...

@in_double
def _poisson_log_prob(count: Tensor, rate: Tensor) -> Tensor: ...
