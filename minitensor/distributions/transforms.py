"""Invertible functions that know how they stretch volume, for `TransformedDistribution`."""

from __future__ import annotations

import copy
import functools
import math
import operator
from collections.abc import Sequence
from typing import Self

import minitensor as mt
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.distributions import constraints
from minitensor.distributions.constraints import Constraint, with_event_dim
from minitensor.distributions.utils import common_shape, inside_unit, stretched, sum_last

__all__ = [
    "AffineTransform",
    "ComposeTransform",
    "ExpTransform",
    "SigmoidTransform",
    "TanhTransform",
    "Transform",
]


class Transform:
    """A function from `domain` to `codomain`. Call it, or its inverse `inv`.

    A subclass defines `_call`, `_inverse` and `log_abs_det_jacobian`. With `cache_size=1` the
    latest argument and result are remembered, so that the inverse of that result is exact.

    >>> class Double(mt.distributions.Transform):
    ...     def _call(self, x: mt.Tensor) -> mt.Tensor:
    ...         return 2 * x
    ...
    ...     def _inverse(self, y: mt.Tensor) -> mt.Tensor:
    ...         return y / 2
    >>> Double().inv(mt.tensor(3.0)).item()
    1.5
    """

    domain: Constraint = constraints.real
    codomain: Constraint = constraints.real
    bijective: bool = False
    _cache_size: int = 0
    _latest: tuple[Tensor, Tensor] | None = None

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{type(self).__name__}: cache_size must be 0 or 1, got {cache_size}")
        self._cache_size = cache_size

    @property
    def event_dim(self) -> int:
        """How many of the last axes it takes together."""
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError(f"{self!r}: use domain.event_dim or codomain.event_dim, which differ")
        return self.domain.event_dim

    @property
    def inv(self) -> Transform:
        """The inverse."""
        return _Inverse(self)

    @property
    def sign(self) -> Tensor | int:
        """1 where it rises and -1 where it falls, if it is a monotonic function of one number."""
        raise NotImplementedError(f"{type(self).__name__} has no sign")

    def with_cache(self, cache_size: int = 1) -> Self:
        """The same transform, with another `cache_size`."""
        if cache_size == self._cache_size:
            return self
        new = copy.copy(self)
        Transform.__init__(new, cache_size)
        new._latest = None
        return new

    def __call__(self, x: Tensor) -> Tensor:
        if self._latest is not None and x is self._latest[0]:
            return self._latest[1]
        y = self._call(x)
        if self._cache_size:
            self._latest = x, y
        return y

    def _inv_call(self, y: Tensor) -> Tensor:
        if self._latest is not None and y is self._latest[1]:
            return self._latest[0]
        x = self._inverse(y)
        if self._cache_size:
            self._latest = x, y
        return x

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define _call")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """log |dy/dx| for each event, where y is the transform of x."""
        raise NotImplementedError(f"{type(self).__name__} must define log_abs_det_jacobian")

    def forward_shape(self, shape: Shape) -> Shape:
        """The shape of the result, for an argument of this shape."""
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        """The shape of the inverse's result."""
        return shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Inverse(Transform):
    _of: Transform

    def __init__(self, transform: Transform) -> None:
        self._of, self.bijective = transform, transform.bijective
        self.domain, self.codomain = transform.codomain, transform.domain

    @property
    def inv(self) -> Transform:
        return self._of

    @property
    def sign(self) -> Tensor | int:
        return self._of.sign

    def with_cache(self, cache_size: int = 1) -> Self:
        return type(self)(self._of.with_cache(cache_size))

    def _call(self, x: Tensor) -> Tensor:
        return self._of._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._of.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Shape) -> Shape:
        return self._of.inverse_shape(shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self._of.forward_shape(shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Inverse) and self._of == other._of

    def __repr__(self) -> str:
        return f"{self._of!r}.inv"


class ComposeTransform(Transform):
    """Transforms applied in turn, the first one first.

    >>> d = mt.distributions
    >>> d.ComposeTransform([d.ExpTransform(), d.AffineTransform(1, 2)])(mt.tensor(0.0)).item()
    3.0
    """

    parts: list[Transform]

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache() if cache_size else part for part in parts]
        self.bijective = all(part.bijective for part in self.parts)
        # An event must have enough axes for each part, after those before it have added theirs.
        needed = gained = 0
        for part in self.parts:
            needed = max(needed, part.domain.event_dim - gained)
            gained += part.codomain.event_dim - part.domain.event_dim
        if self.parts:
            self.domain = with_event_dim(self.parts[0].domain, needed)
            self.codomain = with_event_dim(self.parts[-1].codomain, needed + gained)

    @property
    def inv(self) -> ComposeTransform:
        return ComposeTransform([part.inv for part in reversed(self.parts)])

    @property
    def sign(self) -> Tensor | int:
        signs = [part.sign for part in self.parts]
        return functools.reduce(operator.mul, signs, 1)

    def with_cache(self, cache_size: int = 1) -> Self:
        new = copy.copy(self)
        new.parts = [part.with_cache(cache_size) for part in self.parts]
        return new

    def __call__(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms, event_dim = [], self.domain.event_dim
        for number, part in enumerate(self.parts, 1):
            after = y if number == len(self.parts) else part(x)
            term = part.log_abs_det_jacobian(x, after)
            terms.append(sum_last(term, event_dim - part.domain.event_dim))
            x, event_dim = after, event_dim + part.codomain.event_dim - part.domain.event_dim
        return functools.reduce(operator.add, terms) if terms else mt.zeros_like(x)

    def forward_shape(self, shape: Shape) -> Shape:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        for part in reversed(self.parts):
            shape = part.inverse_shape(shape)
        return shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ComposeTransform) and self.parts == other.parts

    def __repr__(self) -> str:
        return f"ComposeTransform({self.parts})"


class _Rising(Transform):
    """A rising function of one number, with no parameters."""

    bijective = True
    sign = 1

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))


class ExpTransform(_Rising):
    """y = exp(x).

    >>> mt.distributions.ExpTransform().inv(mt.tensor(1.0)).item()
    0.0
    """

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return mt.exp(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return mt.log(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


class SigmoidTransform(_Rising):
    """y = 1 / (1 + exp(-x)), kept short of 0 and 1.

    >>> mt.distributions.SigmoidTransform()(mt.tensor(0.0)).item()
    0.5
    """

    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return inside_unit(mt.sigmoid(x))

    def _inverse(self, y: Tensor) -> Tensor:
        return mt.logit(inside_unit(y))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -mt.logaddexp(x, 0) - mt.logaddexp(-x, 0)


class TanhTransform(_Rising):
    """y = tanh(x). The inverse takes ±1, which rounding reaches, as the nearest number inside.

    >>> mt.distributions.TanhTransform().inv(mt.tensor(1.0)).isfinite().item()
    True
    """

    codomain = constraints.interval(-1, 1)

    def _call(self, x: Tensor) -> Tensor:
        return mt.tanh(x)

    def _inverse(self, y: Tensor) -> Tensor:
        edge = 1 - mt.finfo(y.dtype).eps / 2
        return mt.atanh(mt.where(abs(y) == 1, y.detach() * edge, y))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return 2 * (math.log(2) - mt.logaddexp(x, -x))  # log(1 - y²) loses its digits near ±1


class AffineTransform(Transform):
    """y = loc + scale·x. The last `event_dim` axes count as one event.

    >>> mt.distributions.AffineTransform(1.0, 2.0)(mt.tensor(3.0)).item()
    7.0
    """

    bijective = True
    loc: Tensor | float
    scale: Tensor | float

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        if isinstance(scale, int | float) and not 0 < abs(scale) < math.inf:
            raise ValueError(f"AffineTransform: scale must be finite and not 0, got {scale}")
        self.loc, self.scale = loc, scale
        self.domain = self.codomain = with_event_dim(constraints.real, event_dim)

    @property
    def sign(self) -> Tensor | int:
        if isinstance(self.scale, Tensor):
            return mt.sign(self.scale)
        return 1 if self.scale > 0 else -1

    def _call(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        if isinstance(self.scale, Tensor):
            each = mt.log(abs(self.scale))
        else:
            each = mt.full(
                (), math.log(abs(self.scale)), dtype=mt.result_type(x, y, 1.0), device=y.device
            )
        return sum_last(stretched(each, self.forward_shape(x.shape)), self.event_dim)

    def forward_shape(self, shape: Shape) -> Shape:
        own = [getattr(x, "shape", ()) for x in (self.loc, self.scale)]
        return common_shape("AffineTransform", shape, *own)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.forward_shape(shape)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AffineTransform):
            return False
        pairs = (self.loc, other.loc), (self.scale, other.scale)
        return all(a is b or bool(mt.all(mt.asarray(a == b))) for a, b in pairs)
