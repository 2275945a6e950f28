"""Layers that change only the shape or the size of their input."""

from __future__ import annotations

from collections.abc import Sequence

import minitensor as mt
from minitensor.core.dispatch import as_tensor
from minitensor.core.shapes import ShapeLike, as_ints, with_axis_split
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional.resizing import ResizeMode
from minitensor.nn.layer import Layer, plain_sizes


class Identity(Layer):
    """Returns its input. It takes any arguments, so that it can stand in for another layer.

    >>> nn.Identity(64, bias=False)(mt.ones(2)).tolist()
    [1.0, 1.0]
    """

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def forward(self, input: Tensor) -> Tensor:
        return input


class Flatten(Layer):
    """Joins a range of axes into one: by default, all but the batch axis.

    >>> nn.Flatten()(mt.ones(2, 3, 4)).shape
    (2, 12)
    """

    start_axis: int
    end_axis: int

    def __init__(self, start_axis: int = 1, end_axis: int = -1) -> None:
        self.start_axis, self.end_axis = start_axis, end_axis

    def forward(self, input: Tensor) -> Tensor:
        return mt.flatten(input, self.start_axis, self.end_axis)


class Unflatten(Layer):
    """Splits one axis into several. One of the new lengths may be -1.

    >>> nn.Unflatten(1, (3, -1))(mt.ones(2, 12)).shape
    (2, 3, 4)
    """

    axis: int
    unflattened_size: tuple[int, ...]

    def __init__(self, axis: int, unflattened_size: Sequence[int]) -> None:
        self.axis, self.unflattened_size = axis, as_ints("Unflatten", unflattened_size)

    def forward(self, input: Tensor) -> Tensor:
        input = as_tensor("Unflatten", input)
        shape = with_axis_split("Unflatten", input.shape, self.axis, self.unflattened_size)
        return input.reshape(shape)


class Upsample(Layer):
    """Resizes the spatial axes, to a size or by a factor; see `functional.interpolate`.

    >>> nn.Upsample(scale_factor=2)(mt.tensor([[[1.0, 2.0]]])).tolist()
    [[[1.0, 1.0, 2.0, 2.0]]]
    """

    size: int | Sequence[int] | None
    scale_factor: float | Sequence[float] | None
    mode: ResizeMode
    align_corners: bool | None
    recompute_scale_factor: bool | None

    def __init__(
        self,
        size: ShapeLike | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: ResizeMode = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        self.size = None if size is None else plain_sizes(size)
        self.scale_factor, self.mode = scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def forward(self, input: Tensor) -> Tensor:
        options = self.mode, self.align_corners, self.recompute_scale_factor
        return functional.interpolate(input, self.size, self.scale_factor, *options)
