"""Moving values between an image's channels and its places."""

from __future__ import annotations

import math

import minitensor as mt
from minitensor.core.devices import Device
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, as_int
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, check_channels, per_axis
from minitensor.nn.functional.padding import pad


def unfold(
    input: Tensor, kernel_size: Size, dilation: Size = 1, padding: Size = 0, stride: Size = 1
) -> Tensor:
    """The patches of (N, C, H, W) as columns: (N, C * patch size, patches). N may be left out.

    >>> nn.functional.unfold(mt.arange(6.0).reshape(1, 2, 3), 2).tolist()
    [[0.0, 1.0], [1.0, 2.0], [3.0, 4.0], [4.0, 5.0]]
    """
    x = as_tensor("unfold", input)
    check_channels("unfold", x.shape, 2)
    window = kernel_size, dilation, padding, stride
    places, (rows, columns) = _patches("unfold", x.shape[-2:], *window, x.device)
    x = pad(x, (columns, columns, rows, rows)) if rows or columns else x
    return mt.take(x.flatten(-2), places, -1).flatten(-3, -2)


def fold(
    input: Tensor,
    output_size: Size,
    kernel_size: Size,
    dilation: Size = 1,
    padding: Size = 0,
    stride: Size = 1,
) -> Tensor:
    """The transpose of `unfold`: an image of `output_size` that is the sum of the patches.

    >>> nn.functional.fold(mt.ones(4, 2), (2, 3), 2).tolist()
    [[[1.0, 2.0, 1.0], [1.0, 2.0, 1.0]]]
    """
    x, (height, width) = as_tensor("fold", input), per_axis("fold", "output_size", output_size, 2)
    window = kernel_size, dilation, padding, stride
    places, (rows, columns) = _patches("fold", (height, width), *window, x.device)
    size, count = places.shape
    if x.ndim not in (2, 3) or x.shape[-2] % size or x.shape[-1] != count:
        raise ShapeError(
            f"fold: an image of {(height, width)} has {count} patches of {size} values, so the "
            f"input must be (N, C * {size}, {count}), with or without N, not {x.shape}"
        )
    channels = *x.shape[:-2], x.shape[-2] // size
    padded = height + 2 * rows, width + 2 * columns
    zero = mt.zeros((), dtype=x.dtype, device=x.device)
    zeros = zero.broadcast_to((*channels, math.prod(padded)))
    image = mt.index_add(zeros, -1, places.flatten(), x.reshape(*channels, places.size))
    image = image.reshape(*channels, *padded)
    return image[..., rows : rows + height, columns : columns + width].contiguous()


def _patches(
    name: str,
    size: Shape,
    kernel: Size,
    dilation: Size,
    padding: Size,
    stride: Size,
    device: Device,
) -> tuple[Tensor, Shape]:
    """Where each value of each patch lies in the padded and flattened image; and the padding."""
    taps, gaps = per_axis(name, "kernel_size", kernel, 2), per_axis(name, "dilation", dilation, 2)
    added, steps = per_axis(name, "padding", padding, 2, 0), per_axis(name, "stride", stride, 2)
    lines = []
    for length, k, gap, more, step in zip(size, taps, gaps, added, steps, strict=True):
        room = length + 2 * more - (k - 1) * gap
        if room < 1:
            raise ShapeError(
                f"{name}: an image of {size} with padding {added} is smaller than a patch of "
                f"{taps} with dilation {gaps}"
            )
        starts = mt.arange(0, room, step, device=device)
        lines.append(mt.arange(0, k * gap, gap, device=device)[:, None] + starts)
    places = (lines[0] * (size[1] + 2 * added[1]))[:, None, :, None] + lines[1][:, None]
    return places.reshape(math.prod(taps), -1), added


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., C * r², H, W) as (..., C, H * r, W * r): each r² channels fill a block of pixels.

    >>> nn.functional.pixel_shuffle(mt.arange(4).reshape(4, 1, 1), 2).tolist()
    [[[0, 1], [2, 3]]]
    """
    x, r = _with_factor("pixel_shuffle", input, "upscale_factor", upscale_factor)
    *batch, channels, rows, columns = x.shape
    if channels % r**2:
        raise ShapeError(f"pixel_shuffle: the channels of {x.shape} are not a multiple of {r}²")
    blocks = x.reshape(*batch, channels // r**2, r, r, rows, columns)
    blocks = mt.moveaxis(blocks, (-4, -3), (-3, -1)).clone()
    return blocks.reshape(*batch, channels // r**2, rows * r, columns * r)


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The inverse of `pixel_shuffle`: (..., C, H * r, W * r) as (..., C * r², H, W).

    >>> nn.functional.pixel_unshuffle(mt.ones(3, 4, 6), 2).shape
    (12, 2, 3)
    """
    x, r = _with_factor("pixel_unshuffle", input, "downscale_factor", downscale_factor)
    *batch, channels, rows, columns = x.shape
    if rows % r or columns % r:
        raise ShapeError(f"pixel_unshuffle: the last two axes of {x.shape} do not divide by {r}")
    blocks = x.reshape(*batch, channels, rows // r, r, columns // r, r)
    return mt.moveaxis(blocks, (-3, -1), (-4, -3)).clone().flatten(-5, -3)


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Deal the channels of (N, C, ...) out anew: the first of each group, then the second of each.

    >>> nn.functional.channel_shuffle(mt.arange(6).reshape(1, 6, 1), 2).flatten().tolist()
    [0, 3, 1, 4, 2, 5]
    """
    x, groups = _with_factor("channel_shuffle", input, "groups", groups)
    batch, channels, *rest = x.shape
    if channels % groups:
        raise ShapeError(f"channel_shuffle: the channels of {x.shape} do not make {groups} groups")
    return x.reshape(batch, groups, channels // groups, *rest).transpose(1, 2).clone().flatten(1, 2)


def _with_factor(name: str, input: Tensor, argument: str, factor: int) -> tuple[Tensor, int]:
    x, factor = as_tensor(name, input), as_int(name, factor)
    if factor < 1:
        raise ValueError(f"{name}: {argument} must be positive, got {factor}")
    if x.ndim < 3:
        raise ShapeError(f"{name}: the input needs at least three axes, but has shape {x.shape}")
    return x, factor
