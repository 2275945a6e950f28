"""Sets of values: those that a parameter may take, and those that a distribution can give.

>>> mt.distributions.constraints.positive.check(mt.tensor([0.0, 2.0]))
tensor([False,  True], shape=(2,), dtype=bool)
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply
from minitensor.core.tensor import Tensor
from minitensor.distributions.within import Within
from minitensor.ops.checks import require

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
    shown: Tensor  # the values for an error to quote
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

    is_discrete: bool = False
    event_dim: int = 0

    def check(self, value: Tensor) -> Tensor:
        """Whether each event is in the set."""
        raise NotImplementedError(f"{type(self).__name__} must define check")

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        holds = self.check(value)
        yield Condition(holds, holds if self.event_dim else value, f"must satisfy {self!r}")

    def _enforce(self, value: Tensor, subject: str) -> None:
        for holds, shown, wording in self._conditions(value.detach()):
            require(holds, shown, f"{subject} {wording}")

    def __repr__(self) -> str:
        return f"{type(self).__name__.lstrip('_')}()"


def enforce(constraint: Constraint, value: Tensor, subject: str) -> None:
    """Raise ValueError unless all events are in the set. It is made of ops, so it compiles."""
    constraint._enforce(value, subject)


class _Listed(Constraint):
    """A set that is given by its conditions, so that an error can name the one that failed."""

    def check(self, value: Tensor) -> Tensor:
        results = [condition.holds for condition in self._conditions(value)]
        if self.event_dim:
            batch = value.ndim - self.event_dim
            results = [mt.all(x, tuple(range(batch, x.ndim))) for x in results]
        return functools.reduce(operator.and_, results)


class Bounded(_Listed):
    """The numbers between two bounds. `ends` says which are included, as in "[)"."""

    lower_bound: Tensor | float
    upper_bound: Tensor | float
    _ends: str
    _wording: str

    def __init__(
        self, low: Tensor | float, high: Tensor | float, ends: str, is_discrete: bool = False
    ) -> None:
        self.lower_bound, self.upper_bound = low, high
        self._ends, self.is_discrete = ends, is_discrete
        first = "low" if isinstance(low, Tensor) else low
        last = "high" if isinstance(high, Tensor) else high
        kind = "a whole number" if is_discrete else "a number"
        self._wording = f"{kind} in {ends[0]}{first}, {last}{ends[1]}"

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        low, high, tests = self.lower_bound, self.upper_bound, []
        if isinstance(low, Tensor) or low > -math.inf:
            tests.append(value >= low if self._ends[0] == "[" else value > low)
        if isinstance(high, Tensor) or high < math.inf:
            tests.append(value <= high if self._ends[1] == "]" else value < high)
        if self.is_discrete and value.dtype in dtypes.REAL:
            tests.append(value % 1 == 0)
        holds = functools.reduce(operator.and_, tests) if tests else value == value
        yield Condition(holds, value, f"must be {self!r}")

    def _enforce(self, value: Tensor, subject: str) -> None:
        low, high = self.lower_bound, self.upper_bound
        if isinstance(low, Tensor) or isinstance(high, Tensor) or value.device is not CPU:
            super()._enforce(value, subject)
        else:
            rule = f"{subject} must be {self._wording}"
            apply(Within(low, high, self._ends, self.is_discrete, rule), value)

    def __repr__(self) -> str:
        return self._wording


def interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The numbers from one bound to the other, with both.

    >>> mt.distributions.constraints.interval(0, 2)
    a number in [0, 2]
    """
    return Bounded(lower_bound, upper_bound, "[]")


def half_open_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The numbers from one bound up to, but not including, the other.

    >>> mt.distributions.constraints.half_open_interval(0, 2)
    a number in [0, 2)
    """
    return Bounded(lower_bound, upper_bound, "[)")


def integer_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Bounded:
    """The whole numbers from one bound to the other, with both.

    >>> mt.distributions.constraints.integer_interval(0, 2)
    a whole number in [0, 2]
    """
    return Bounded(lower_bound, upper_bound, "[]", is_discrete=True)


def greater_than(lower_bound: Tensor | float) -> Bounded:
    """The numbers above a bound.

    >>> mt.distributions.constraints.greater_than(2)
    a number in (2, inf)
    """
    return Bounded(lower_bound, math.inf, "()")


def greater_than_eq(lower_bound: Tensor | float) -> Bounded:
    """The numbers from a bound up.

    >>> mt.distributions.constraints.greater_than_eq(2)
    a number in [2, inf)
    """
    return Bounded(lower_bound, math.inf, "[)")


def less_than(upper_bound: Tensor | float) -> Bounded:
    """The numbers below a bound.

    >>> mt.distributions.constraints.less_than(2)
    a number in (-inf, 2)
    """
    return Bounded(-math.inf, upper_bound, "()")


class independent(Constraint):
    """A constraint with more of the last axes taken as part of one event.

    >>> sets = mt.distributions.constraints
    >>> sets.independent(sets.positive, 1).check(mt.tensor([0.0, 2.0])).item()
    False
    """

    base_constraint: Constraint
    reinterpreted_batch_ndims: int

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        axes = tuple(range(-self.reinterpreted_batch_ndims, 0))
        return mt.all(self.base_constraint.check(value), axes)

    def _enforce(self, value: Tensor, subject: str) -> None:
        self.base_constraint._enforce(value, subject)

    def __repr__(self) -> str:
        return f"independent({self.base_constraint!r}, {self.reinterpreted_batch_ndims})"


def with_event_dim(constraint: Constraint, event_dim: int) -> Constraint:
    """A constraint whose events have at least so many axes."""
    extra = event_dim - constraint.event_dim
    return independent(constraint, extra) if extra > 0 else constraint


def _slack(value: Tensor, least: float) -> float:
    """How far rounding may take something of size 1."""
    return max(least, 4 * mt.finfo(value.dtype).eps) if value.dtype in dtypes.REAL else least


class _Simplex(_Listed):
    """Vectors of probabilities, which sum to 1."""

    event_dim = 1
    _entries = greater_than_eq(0)

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        yield from self._entries._conditions(value)
        total = mt.sum(value, -1)
        yield Condition(abs(total - 1) < _slack(value, 1e-6), total, "must sum to 1")


class _OneHot(_Simplex):
    """Vectors of zeros with a single 1."""

    is_discrete = True
    _entries = integer_interval(0, 1)


class _LowerTriangular(_Listed):
    """Matrices with only zeros above the diagonal."""

    event_dim = 2

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        yield Condition(mt.tril(value) == value, value, "must have only zeros above its diagonal")


class _LowerCholesky(_LowerTriangular):
    """Lower triangular matrices with a positive diagonal."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        yield from super()._conditions(value)
        diagonal = mt.linalg.diagonal(value)
        yield Condition(diagonal > 0, diagonal, "must have a positive diagonal")


class _Symmetric(_Listed):
    """Matrices that equal their transposes, to rounding."""

    event_dim = 2

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        size = mt.max(abs(value), (-2, -1), keepdims=True)
        close = abs(value - value.mT) <= 1e-6 + _slack(value, 1e-5) * size
        yield Condition(close, value, "must be symmetric and finite")


class _PositiveDefinite(_Symmetric):
    """Symmetric matrices with only positive eigenvalues."""

    def _conditions(self, value: Tensor) -> Iterator[Condition]:
        yield from super()._conditions(value)
        spectrum = mt.linalg.eigvalsh(mt.where(mt.isfinite(value), value, 0))
        yield Condition(spectrum > 0, spectrum, "must have only positive eigenvalues")


real: Bounded = interval(-math.inf, math.inf)
"""Any number but NaN."""
real_vector: Constraint = independent(real, 1)
"""Vectors of any numbers but NaN."""
positive: Bounded = greater_than(0)
"""Numbers above 0."""
nonnegative: Bounded = greater_than_eq(0)
"""Numbers from 0 up."""
unit_interval: Bounded = interval(0, 1)
"""Numbers from 0 to 1, with both ends."""
boolean: Bounded = integer_interval(0, 1)
"""0 and 1."""
nonnegative_integer: Bounded = Bounded(0, math.inf, "[)", is_discrete=True)
"""0, 1, 2 and so on."""
positive_integer: Bounded = Bounded(1, math.inf, "[)", is_discrete=True)
"""1, 2, 3 and so on."""
simplex: Constraint = _Simplex()
"""Vectors of probabilities, which sum to 1."""
one_hot: Constraint = _OneHot()
"""Vectors of zeros with a single 1."""
lower_triangular: Constraint = _LowerTriangular()
"""Matrices with only zeros above the diagonal."""
lower_cholesky: Constraint = _LowerCholesky()
"""Lower triangular matrices with a positive diagonal."""
symmetric: Constraint = _Symmetric()
"""Matrices that equal their transposes, to rounding."""
positive_definite: Constraint = _PositiveDefinite()
"""Symmetric matrices with only positive eigenvalues."""
