# Made from the source by tools/make_stubs.py.
"""Integrals and derivatives of a function that is given by samples."""

from collections.abc import Sequence
from minitensor.core.shapes import Axes
from minitensor.core.tensor import Tensor

def _steps(name: str, points: Tensor, count: int) -> Tensor:
    """The distances between points along their last axis."""

def _integral(name: str, y: Tensor, x: Tensor | None, dx: float | None, axis: int) -> Tensor: ...
def trapezoid(
    y: Tensor, /, x: Tensor | None = None, *, dx: float | None = None, axis: int = -1
) -> Tensor:
    """The integral, by the trapezoid rule, of samples at the points `x`, or `dx` (or 1) apart.

    >>> mt.trapezoid(mt.tensor([0.0, 2.0, 2.0]), dx=0.5)
    tensor(1.5, shape=(), dtype=float32)
    """

def cumulative_trapezoid(
    y: Tensor, /, x: Tensor | None = None, *, dx: float | None = None, axis: int = -1
) -> Tensor:
    """`trapezoid` up to each sample but the first.

    >>> mt.cumulative_trapezoid(mt.tensor([0.0, 2.0, 2.0]))
    tensor([1., 3.], shape=(2,), dtype=float32)
    """

def _derivative(y: Tensor, axis: int, spacing: Tensor | float, edge_order: int) -> Tensor:
    """The slopes of parabolas through each three neighbours."""

def gradient(
    x: Tensor,
    /,
    *,
    spacing: float | Sequence[float | Tensor] = 1.0,
    axis: Axes = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """Estimates of the derivative of samples along each of some axes. For autograd, see `grad`.

    `spacing` is one distance, or for each axis a distance or the points. The estimates are of the
    second order inside, and of `edge_order` at the ends.

    >>> mt.gradient(mt.tensor([0.0, 1.0, 4.0, 9.0]), edge_order=2)[0]
    tensor([0., 2., 4., 6.], shape=(4,), dtype=float32)
    """
