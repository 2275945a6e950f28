# Made from the source by tools/make_stubs.py.
"""Checking gradient rules against finite differences."""

from collections.abc import Callable, Sequence
from typing import Any
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

def _arguments(name: str, inputs: Tensor | Sequence[object]) -> tuple[list[Any], list[int]]:
    """The arguments, and the positions of those to check."""

def _outputs(name: str, returned: Any) -> list[Tensor]: ...
def _as_reals(tensors: Sequence[Tensor]) -> Tensor:
    """All the values in one real vector. So a complex function is checked as one of pairs."""

def _by_differences(evaluate: Callable[[], Tensor], x: Tensor, eps: float) -> Array:
    """The Jacobian's columns for `x`, whose memory is nudged in place, as a closure may hold it."""

def gradcheck(
    func: Callable[..., object],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-06,
    atol: float = 1e-05,
    rtol: float = 0.001,
    raise_exception: bool = True,
) -> bool:
    """Compare the gradients of `func(*inputs)` with central differences, in double precision.

    A mismatch raises AutogradError, or returns False if `raise_exception` is off.

    >>> mt.autograd.gradcheck(mt.tanh, mt.randn(3, dtype=mt.float64, requires_grad=True))
    True
    """

def gradgradcheck(
    func: Callable[..., object],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-06,
    atol: float = 1e-05,
    rtol: float = 0.001,
    raise_exception: bool = True,
) -> bool:
    """`gradcheck` of the backward pass, with respect to the inputs and the incoming gradients."""
