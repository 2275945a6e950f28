# Made from the source by tools/make_stubs.py.
"""Invertible functions that know how they stretch volume, for `TransformedDistribution`."""

from collections.abc import Sequence
from typing import Self
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.distributions.constraints import Constraint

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

    domain: Constraint = ...
    codomain: Constraint = ...
    bijective: bool = ...
    _cache_size: int = ...
    _latest: tuple[Tensor, Tensor] | None = ...

    def __init__(self, cache_size: int = 0) -> None: ...
    @property
    def event_dim(self) -> int:
        """How many of the last axes it takes together."""

    @property
    def inv(self) -> Transform:
        """The inverse."""

    @property
    def sign(self) -> Tensor | int:
        """1 where it rises and -1 where it falls, if it is a monotonic function of one number."""

    def with_cache(self, cache_size: int = 1) -> Self:
        """The same transform, with another `cache_size`."""

    def __call__(self, x: Tensor) -> Tensor: ...
    def _inv_call(self, y: Tensor) -> Tensor: ...
    def _call(self, x: Tensor) -> Tensor: ...
    def _inverse(self, y: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """log |dy/dx| for each event, where y is the transform of x."""

    def forward_shape(self, shape: Shape) -> Shape:
        """The shape of the result, for an argument of this shape."""

    def inverse_shape(self, shape: Shape) -> Shape:
        """The shape of the inverse's result."""

    def __repr__(self) -> str: ...

class _Inverse(Transform):
    _of: Transform

    def __init__(self, transform: Transform) -> None: ...
    @property
    def inv(self) -> Transform: ...
    @property
    def sign(self) -> Tensor | int: ...
    def with_cache(self, cache_size: int = 1) -> Self: ...
    def _call(self, x: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...
    def forward_shape(self, shape: Shape) -> Shape: ...
    def inverse_shape(self, shape: Shape) -> Shape: ...
    def __eq__(self, other: object) -> bool: ...
    def __repr__(self) -> str: ...

class ComposeTransform(Transform):
    """Transforms applied in turn, the first one first.

    >>> d = mt.distributions
    >>> d.ComposeTransform([d.ExpTransform(), d.AffineTransform(1, 2)])(mt.tensor(0.0)).item()
    3.0
    """

    parts: list[Transform]

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None: ...
    @property
    def inv(self) -> ComposeTransform: ...
    @property
    def sign(self) -> Tensor | int: ...
    def with_cache(self, cache_size: int = 1) -> Self: ...
    def __call__(self, x: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...
    def forward_shape(self, shape: Shape) -> Shape: ...
    def inverse_shape(self, shape: Shape) -> Shape: ...
    def __eq__(self, other: object) -> bool: ...
    def __repr__(self) -> str: ...

class _Rising(Transform):
    """A rising function of one number, with no parameters."""

    def __eq__(self, other: object) -> bool: ...
    def __hash__(self) -> int: ...

class ExpTransform(_Rising):
    """y = exp(x).

    >>> mt.distributions.ExpTransform().inv(mt.tensor(1.0)).item()
    0.0
    """

    def _call(self, x: Tensor) -> Tensor: ...
    def _inverse(self, y: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...

class SigmoidTransform(_Rising):
    """y = 1 / (1 + exp(-x)), kept short of 0 and 1.

    >>> mt.distributions.SigmoidTransform()(mt.tensor(0.0)).item()
    0.5
    """

    def _call(self, x: Tensor) -> Tensor: ...
    def _inverse(self, y: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...

class TanhTransform(_Rising):
    """y = tanh(x). The inverse takes ±1, which rounding reaches, as the nearest number inside.

    >>> mt.distributions.TanhTransform().inv(mt.tensor(1.0)).isfinite().item()
    True
    """

    def _call(self, x: Tensor) -> Tensor: ...
    def _inverse(self, y: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...

class AffineTransform(Transform):
    """y = loc + scale·x. The last `event_dim` axes count as one event.

    >>> mt.distributions.AffineTransform(1.0, 2.0)(mt.tensor(3.0)).item()
    7.0
    """

    loc: Tensor | float
    scale: Tensor | float

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0
    ) -> None: ...
    @property
    def sign(self) -> Tensor | int: ...
    def _call(self, x: Tensor) -> Tensor: ...
    def _inverse(self, y: Tensor) -> Tensor: ...
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor: ...
    def forward_shape(self, shape: Shape) -> Shape: ...
    def inverse_shape(self, shape: Shape) -> Shape: ...
    def __eq__(self, other: object) -> bool: ...
