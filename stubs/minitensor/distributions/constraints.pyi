# Made from the source by tools/make_stubs.py.
"""Sets of values: those that a parameter may take, and those that a distribution can give.

>>> mt.distributions.constraints.positive.check(mt.tensor([0.0, 2.0]))
tensor([False,  True], shape=(2,), dtype=bool)
"""

from collections.abc import Iterator
from typing import NamedTuple
from minitensor.core.tensor import Tensor

__all__ = [
    "Constraint",
    "boolean",
    "greater_than",
    "greater_than_eq",
    "half_open_interval",
    "independent",
    "integer_interval",
    "interval",
    "less_than",
    "lower_cholesky",
    "lower_triangular",
    "nonnegative",
    "nonnegative_integer",
    "one_hot",
    "positive",
    "positive_definite",
    "positive_integer",
    "real",
    "real_vector",
    "simplex",
    "symmetric",
    "unit_interval",
]

class Condition(NamedTuple):
    holds: Tensor
    shown: Tensor
    wording: str

class Constraint:
    """A set of events, each of which is the last `event_dim` axes of a tensor.

    A subclass defines `check`.

    >>> class Even(mt.distributions.constraints.Constraint):
    ...     def check(self, value: mt.Tensor) -> mt.Tensor:
    ...         return value % 2 == 0
    >>> Even().check(mt.tensor(3)).item()
    False
    """

    is_discrete: bool = ...
    event_dim: int = ...

    def check(self, value: Tensor) -> Tensor:
        """Whether each event is in the set."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...
    def _enforce(self, value: Tensor, subject: str) -> None: ...
    def __repr__(self) -> str: ...

def enforce(constraint: Constraint, value: Tensor, subject: str) -> None:
    """Raise ValueError unless all events are in the set. It is made of ops, so it compiles."""

class _Listed(Constraint):
    """A set that is given by its conditions, so that an error can name the one that failed."""

    def check(self, value: Tensor) -> Tensor: ...

class Bounded(_Listed):
    """The numbers between two bounds. `ends` says which are included, as in "[)"."""

    lower_bound: Tensor | float
    upper_bound: Tensor | float
    _ends: str
    _wording: str

    def __init__(
        self, low: Tensor | float, high: Tensor | float, ends: str, is_discrete: bool = False
    ) -> None: ...
    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...
    def _enforce(self, value: Tensor, subject: str) -> None: ...
    def __repr__(self) -> str: ...

def interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The numbers from one bound to the other, with both.

    >>> mt.distributions.constraints.interval(0, 2)
    a number in [0, 2]
    """

def half_open_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The numbers from one bound up to, but not including, the other.

    >>> mt.distributions.constraints.half_open_interval(0, 2)
    a number in [0, 2)
    """

def integer_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The whole numbers from one bound to the other, with both.

    >>> mt.distributions.constraints.integer_interval(0, 2)
    a whole number in [0, 2]
    """

def greater_than(lower_bound: Tensor | float) -> Bounded:
    """The numbers above a bound.

    >>> mt.distributions.constraints.greater_than(2)
    a number in (2, inf)
    """

def greater_than_eq(lower_bound: Tensor | float) -> Bounded:
    """The numbers from a bound up.

    >>> mt.distributions.constraints.greater_than_eq(2)
    a number in [2, inf)
    """

def less_than(upper_bound: Tensor | float) -> Bounded:
    """The numbers below a bound.

    >>> mt.distributions.constraints.less_than(2)
    a number in (-inf, 2)
    """

class independent(Constraint):
    """A constraint with more of the last axes taken as part of one event.

    >>> sets = mt.distributions.constraints
    >>> sets.independent(sets.positive, 1).check(mt.tensor([0.0, 2.0])).item()
    False
    """

    base_constraint: Constraint
    reinterpreted_batch_ndims: int

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None: ...
    def check(self, value: Tensor) -> Tensor: ...
    def _enforce(self, value: Tensor, subject: str) -> None: ...
    def __repr__(self) -> str: ...

def with_event_dim(constraint: Constraint, event_dim: int) -> Constraint:
    """A constraint whose events have at least so many axes."""

def _slack(value: Tensor, least: float) -> float:
    """How far rounding may take something of size 1."""

class _Simplex(_Listed):
    """Vectors of probabilities, which sum to 1."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...

class _OneHot(_Simplex):
    """Vectors of zeros with a single 1."""

class _LowerTriangular(_Listed):
    """Matrices with only zeros above the diagonal."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...

class _LowerCholesky(_LowerTriangular):
    """Lower triangular matrices with a positive diagonal."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...

class _Symmetric(_Listed):
    """Matrices that equal their transposes, to rounding."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...

class _PositiveDefinite(_Symmetric):
    """Symmetric matrices with only positive eigenvalues."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]: ...

real: Bounded = ...
"Any number but NaN."
real_vector: Constraint = ...
"Vectors of any numbers but NaN."
positive: Bounded = ...
"Numbers above 0."
nonnegative: Bounded = ...
"Numbers from 0 up."
unit_interval: Bounded = ...
"Numbers from 0 to 1, with both ends."
boolean: Bounded = ...
"0 and 1."
nonnegative_integer: Bounded = ...
"0, 1, 2 and so on."
positive_integer: Bounded = ...
"1, 2, 3 and so on."
simplex: Constraint = ...
"Vectors of probabilities, which sum to 1."
one_hot: Constraint = ...
"Vectors of zeros with a single 1."
lower_triangular: Constraint = ...
"Matrices with only zeros above the diagonal."
lower_cholesky: Constraint = ...
"Lower triangular matrices with a positive diagonal."
symmetric: Constraint = ...
"Matrices that equal their transposes, to rounding."
positive_definite: Constraint = ...
"Symmetric matrices with only positive eigenvalues."
