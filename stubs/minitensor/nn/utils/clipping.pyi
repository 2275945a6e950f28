# Made from the source by tools/make_stubs.py.
"""Clipping gradients."""

from collections.abc import Iterable
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor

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

@no_grad()
def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Hold each element of the gradients within ±`clip_value`, in place.

    >>> p = mt.tensor([0.25, -4.0], requires_grad=True)
    >>> (p * p).sum().backward()
    >>> nn.utils.clip_grad_value_(p, 1.0)
    >>> p.grad
    tensor([ 0.5, -1. ], shape=(2,), dtype=float32)
    """

def _limit(name: str, argument: str, value: object) -> float: ...
def _gradients(name: str, parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    """The gradients that there are, each once, and all fit to be written."""
