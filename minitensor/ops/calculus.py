"""Integrals and derivatives of a function that is given by samples."""

from __future__ import annotations

from collections.abc import Sequence

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Axes, as_axes, as_axis
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast, widened
from minitensor.ops.slices import narrow


def _steps(name: str, points: Tensor, count: int) -> Tensor:
    """The distances between points along their last axis."""
    if not points.ndim or points.shape[-1] != count:
        raise ShapeError(f"{name}: {count} samples need as many points, got shape {points.shape}")
    return mt.diff(widened(points)[0] if points.dtype in dtypes.FLOATING else points.to(mt.int64))


def _integral(name: str, y: Tensor, x: Tensor | None, dx: float | None, axis: int) -> Tensor:
    if x is not None and dx is not None:
        raise ValueError(f"{name}: give the points x or their spacing dx, not both")
    y, dtype = widened(as_tensor(name, y))
    axis = as_axis(name, axis, y.ndim) - y.ndim
    y = mt.moveaxis(y, axis, -1)
    widths: Tensor | float = 1.0 if dx is None else dx
    if x is not None:
        x = as_tensor(name, x)
        dtype = mt.result_type(x, dtype)
        widths = _steps(name, mt.moveaxis(x, axis, -1) if x.ndim > 1 else x, y.shape[-1])
    elif name == "trapezoid" and y.shape[-1] > 16:  # each sample counts once, but the ends half
        ends = mt.nan_to_num(y[..., :: y.shape[-1] - 1], 0, 0, 0)
        return cast((mt.sum(y, -1) - mt.mean(ends, -1)) * widths, dtype)
    areas = (0.5 * y[..., 1:] + 0.5 * y[..., :-1]) * widths
    if name == "trapezoid":
        return cast(mt.sum(areas, -1), dtype)
    return cast(mt.moveaxis(mt.cumulative_sum(areas, -1), -1, axis), dtype)


def trapezoid(
    y: Tensor, /, x: Tensor | None = None, *, dx: float | None = None, axis: int = -1
) -> Tensor:
    """The integral, by the trapezoid rule, of samples at the points `x`, or `dx` (or 1) apart.

    >>> mt.trapezoid(mt.tensor([0.0, 2.0, 2.0]), dx=0.5)
    tensor(1.5, shape=(), dtype=float32)
    """
    return _integral("trapezoid", y, x, dx, axis)


def cumulative_trapezoid(
    y: Tensor, /, x: Tensor | None = None, *, dx: float | None = None, axis: int = -1
) -> Tensor:
    """`trapezoid` up to each sample but the first.

    >>> mt.cumulative_trapezoid(mt.tensor([0.0, 2.0, 2.0]))
    tensor([1., 3.], shape=(2,), dtype=float32)
    """
    return _integral("cumulative_trapezoid", y, x, dx, axis)


def _derivative(y: Tensor, axis: int, spacing: Tensor | float, edge_order: int) -> Tensor:
    """The slopes of parabolas through each three neighbours."""

    def part(x: Tensor, start: int, stop: int | None) -> Tensor:
        return narrow(x, axis - y.ndim + x.ndim, start, stop)

    def slopes(y: Tensor, h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At the first sample, at those inside, and at the last."""
        chords = mt.diff(y, axis) / h
        bends = mt.diff(chords, axis) / (part(h, 1, None) + part(h, 0, -1))
        first, last = part(chords, 0, 1), part(chords, -1, None)
        if edge_order == 2:
            first = first - part(bends, 0, 1) * part(h, 0, 1)
            last = last + part(bends, -1, None) * part(h, -1, None)
        return first, part(chords, 0, -1) + bends * part(h, 0, -1), last

    after = (1,) * (y.ndim - axis - 1)
    if isinstance(spacing, Tensor) and spacing.ndim:
        h = _steps("gradient", spacing, y.shape[axis])
        return mt.concat(slopes(y, h.reshape(h.shape + after)), axis)
    h = mt.ones(edge_order, *after, dtype=dtypes.real_dtype(y.dtype), device=y.device) * spacing
    head, tail = part(y, 0, edge_order + 1), part(y, -edge_order - 1, None)
    inside = (part(y, 2, None) - part(y, 0, -2)) / (2 * spacing)  # as the spacing is even
    return mt.concat([slopes(head, h)[0], inside, slopes(tail, h)[2]], axis)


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
    x, dtype = widened(as_tensor("gradient", x))
    axes = as_axes("gradient", axis, x.ndim)
    spacings = spacing if isinstance(spacing, Sequence) else [spacing] * len(axes)
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, got {edge_order}")
    if len(spacings) != len(axes) or any(x.shape[a] <= edge_order for a in axes):
        raise ShapeError(
            f"gradient: each of the axes {axes} needs a spacing and at least {edge_order + 1} "
            f"samples; got {len(spacings)} spacings and shape {x.shape}"
        )
    return tuple(
        cast(_derivative(x, a, each, edge_order), dtype)
        for a, each in zip(axes, spacings, strict=True)
    )
