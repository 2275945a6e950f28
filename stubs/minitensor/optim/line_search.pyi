# Made from the source by tools/make_stubs.py.
"""A line search for the strong Wolfe conditions.

It follows algorithms 3.5 and 3.6 of Nocedal and Wright, "Numerical Optimization" (2006): widen
until an interval must hold a good step, then narrow it. The safeguards are those that PyTorch
chose, so that both try the same steps.
"""

from collections.abc import Callable
from typing import NamedTuple
from minitensor.core.tensor import Tensor

DECREASE: float = ...
CURVATURE: float = ...
NARROWEST: float = ...

class Trial(NamedTuple):
    """The loss, its gradient and its slope along the line, at a step of some length."""

    length: float
    loss: float
    grad: Tensor
    slope: float

def strong_wolfe(
    attempt: Callable[[float], Trial], start: Trial, length: float, reach: float, retries: int
) -> Trial:
    """The best step found by trying `length` and at most `retries` more.

    `reach` is how far a step of length 1 moves the parameter that moves most.
    """

def _cubic_minimum(a: Trial, b: Trial, least: float, most: float) -> float:
    """Where the cubic through two trials is lowest, within bounds; or else midway between those."""
