"""Helpers for writing a distribution."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.grad_mode import enable_grad
from minitensor.core.shapes import Shape, broadcast
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast

__all__ = ["broadcast_all", "lazy_property", "logits_to_probs", "probs_to_logits"]

_T = TypeVar("_T")


class lazy_property(Generic[_T]):
    """An attribute that is worked out at its first use, with gradients even under `no_grad`.

    >>> class Circle:
    ...     @mt.distributions.utils.lazy_property
    ...     def area(self) -> float:
    ...         return 3.14
    >>> Circle().area
    3.14
    """

    _compute: Callable[[Any], _T]
    _name: str

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute, self.__doc__ = enable_grad()(compute), compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> _T: ...
    def __get__(self, instance: object, owner: type | None = None) -> _T | Self:
        if instance is None:
            return self
        value = vars(instance)[self._name] = self._compute(instance)
        return value


def broadcast_all(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors and numbers, as tensors of one shape, real floating dtype and device.

    >>> mt.distributions.utils.broadcast_all(mt.ones(2), 3)[1]
    tensor([3., 3.], shape=(2,), dtype=float32)
    """
    return parameters("broadcast_all", *values)


def parameters(owner: str, *values: Tensor | float) -> tuple[Tensor, ...]:
    """`broadcast_all`, with the name to put in an error."""
    tensors = floating(owner, *values)
    shapes = {x._spec.shape for x in tensors}
    if len(shapes) == 1:
        return tensors
    shape = common_shape(owner, *(x.shape for x in tensors))
    return tuple([stretched(x, shape) for x in tensors])


def floating(owner: str, *values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors and numbers, as tensors of one real floating dtype and device."""
    first = values[0]
    if isinstance(first, Tensor) and first.dtype in dtypes.REAL:
        alike = [x for x in values if isinstance(x, Tensor) and x._spec is first._spec]
        if len(alike) == len(values):  # the usual case, which should cost little
            return tuple(alike)
    given: list[Any] = [x if is_number(x) else as_tensor(owner, x) for x in values]
    tensors = [x for x in given if isinstance(x, Tensor)]
    kinds = {x.dtype for x in tensors}
    if not kinds.isdisjoint(dtypes.COMPLEX):
        raise DTypeError(f"{owner}: parameters must be real, not complex")
    dtype = kinds.pop() if len(kinds) == 1 else None
    if tensors and dtype not in dtypes.REAL:
        dtype = mt.result_type(*tensors, 1.0)
    device = next((x.device for x in tensors if x.device is not CPU), CPU)
    return tuple(
        [
            x.to(x.device if x.ndim else device, dtype)
            if isinstance(x, Tensor)
            else mt.full((), float(x), dtype=dtype, device=device)
            for x in given
        ]
    )


def is_number(x: object) -> bool:
    return not isinstance(x, Tensor) and isinstance(x, numbers.Real)


def common_shape(owner: str, *shapes: Shape) -> Shape:
    try:
        return broadcast(shapes)
    except ShapeError as error:
        raise ShapeError(f"{owner}: {error}") from None


def stretched(x: Tensor, shape: Shape) -> Tensor:
    return x if x.shape == shape else mt.broadcast_to(x, shape)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Probabilities: of the classes along the last axis, or of a 1 if `is_binary`.

    >>> mt.distributions.utils.logits_to_probs(mt.zeros(2))
    tensor([0.5, 0.5], shape=(2,), dtype=float32)
    """
    return mt.sigmoid(logits) if is_binary else mt.softmax(logits, -1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The logarithms of probabilities, or of their odds if `is_binary`.

    >>> mt.distributions.utils.probs_to_logits(mt.tensor(0.5), is_binary=True).item()
    0.0
    """
    return log_of(probs) - log_of_rest(probs) if is_binary else log_of(probs)


def log_of(p: Tensor) -> Tensor:
    """log(p), with a gradient of 0 where it is -inf, so that an unused entry gives no NaN."""
    impossible = p == 0
    return mt.where(impossible, -math.inf, mt.log(mt.where(impossible, 1, p)))


def log_of_rest(p: Tensor) -> Tensor:
    """log(1 - p), in the same way."""
    certain = p == 1
    return mt.where(certain, -math.inf, mt.log1p(mt.where(certain, 0, -p)))


def weighted(p: Tensor, x: Tensor) -> Tensor:
    """A term of a mean. Where p is 0 it is 0, as is p's gradient, even if x is infinite or NaN."""
    return p * mt.where(p == 0, 0, x)


def in_double(formula: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A formula, worked out in float64 because its terms nearly cancel for large parameters."""

    @functools.wraps(formula)
    def call(*tensors: Tensor) -> Tensor:
        kinds = {x.dtype for x in tensors}
        dtype = kinds.pop() if len(kinds) == 1 else mt.result_type(*tensors)
        return cast(formula(*[cast(x, dtypes.float64) for x in tensors]), dtype)

    return call


def sum_last(x: Tensor, count: int) -> Tensor:
    return mt.sum(x, tuple(range(-count, 0))) if count else x


def inside_unit(x: Tensor) -> Tensor:
    """Numbers that rounding has taken to 0 or 1, moved back to where logarithms are finite."""
    limits = mt.finfo(x.dtype)
    return mt.clip(x, limits.smallest_normal, 1 - limits.eps / 2)
