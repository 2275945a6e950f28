"""Clipping gradients."""

from __future__ import annotations

import math
import numbers
import warnings
from collections.abc import Iterable, Iterator

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import check_writable
from minitensor.core.errors import DTypeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.core.watching import users_frame
from minitensor.ops.updates import scale_all, sums_of_squares


@no_grad()
def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Scale the gradients in place, so that their norm as one vector is at most `max_norm`.

    The result is the norm from before, in at least float32. If it is infinite or NaN the gradients
    become zeros or NaN, unless `error_if_nonfinite` asks for a RuntimeError instead.

    >>> p = mt.tensor([3.0, 4.0], requires_grad=True)
    >>> (p * p).sum().backward()
    >>> nn.utils.clip_grad_norm_([p], max_norm=1.0).item()
    10.0
    """
    max_norm = _limit("clip_grad_norm_", "max_norm", max_norm)
    order = _limit(
        "clip_grad_norm_", "norm_type", math.inf if str(norm_type) == "inf" else norm_type
    )
    if order == 0:
        raise ValueError("clip_grad_norm_: norm_type must be above 0")
    grads = _gradients("clip_grad_norm_", parameters)
    if not grads:
        return mt.zeros(())
    if order == 2 and (squares := sums_of_squares(grads)) is not None:
        total = mt.sqrt(mt.sum(squares)).astype(dtypes.float32)
    else:
        wide = (g.to(dtypes.compute_dtype(g.dtype)) for g in grads)
        norms = [mt.linalg.vector_norm(g, ord=order).to(grads[0].device) for g in wide]
        total = mt.linalg.vector_norm(mt.stack(norms), ord=order)
    if error_if_nonfinite and not mt.isfinite(total):
        raise RuntimeError(f"clip_grad_norm_: the gradients' norm is {total.item()}")
    if max_norm < math.inf:
        # Multiplying by 1 costs less than waiting for a device to say that there is no need.
        scale_all(grads, mt.minimum(max_norm / (total + 1e-6), 1.0))
    return total


@no_grad()
def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Hold each element of the gradients within ±`clip_value`, in place.

    >>> p = mt.tensor([0.25, -4.0], requires_grad=True)
    >>> (p * p).sum().backward()
    >>> nn.utils.clip_grad_value_(p, 1.0)
    >>> p.grad
    tensor([ 0.5, -1. ], shape=(2,), dtype=float32)
    """
    limit = _limit("clip_grad_value_", "clip_value", clip_value)
    grads = _gradients("clip_grad_value_", parameters)
    if any(grad.dtype in dtypes.COMPLEX for grad in grads):
        raise DTypeError("clip_grad_value_: complex numbers have no order; use clip_grad_norm_")
    for grad in grads:
        grad.copy_(mt.clip(grad, -limit, limit))


def _limit(name: str, argument: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}: {argument} must be a number, got {value!r:.60}")
    if not float(value) >= 0:
        raise ValueError(f"{name}: {argument} must not be negative or NaN, got {value}")
    return float(value)


def _gradients(name: str, parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    """The gradients that there are, each once, and all fit to be written."""
    given = (
        list(parameters)
        if isinstance(parameters, Iterable) and not isinstance(parameters, Tensor)
        else [parameters]
    )
    if not given and isinstance(parameters, Iterator):
        warnings.warn(
            f"{name}: the iterator is empty or was used up, so nothing is clipped; call "
            "model.parameters() again, or keep a list of them",
            stacklevel=users_frame()[1],
        )
    for p in given:
        if not isinstance(p, Tensor):
            raise TypeError(
                f"{name}: expected tensors, such as model.parameters(), not a {type(p).__name__}"
            )
    grads = list(dict.fromkeys([p.grad for p in given if p.grad is not None]))
    for grad in grads:
        check_writable(name, grad)
    return grads
