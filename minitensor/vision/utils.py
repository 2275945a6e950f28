"""Laying out a batch of images as one, and saving it."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from typing import IO, TypedDict, Unpack

import numpy as np

import minitensor as mt
from minitensor.checkpoint.writing import replacing
from minitensor.core import dtypes
from minitensor.core.dispatch import as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.tensor import Tensor
from minitensor.data.arguments import as_count
from minitensor.vision.pillow import Image

__all__ = ["make_grid", "save_image"]


class _Layout(TypedDict, total=False):
    nrow: int
    padding: int
    normalize: bool
    value_range: tuple[float, float] | None
    scale_each: bool
    pad_value: float


def make_grid(
    tensor: Tensor | Sequence[Tensor],
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """A batch (N, C, H, W), or a list of images, as one image with `nrow` of them in each row.

    Grey images get three channels. `normalize` maps `value_range` to [0, 1]; by default that is
    the range of all the images, or with `scale_each` of each. A single image gets no border.

    >>> mt.vision.make_grid(mt.zeros(5, 1, 8, 8), nrow=3).shape
    (3, 22, 32)
    """
    nrow, gap = as_count("make_grid", "nrow", nrow), as_count("make_grid", "padding", padding, 0)
    given = mt.stack(tensor) if isinstance(tensor, list | tuple) else as_tensor("make_grid", tensor)
    if not 2 <= given.ndim <= 4 or not given.size:
        raise ShapeError(f"make_grid: expected images of (N, C, H, W), got {given.shape}")
    images = mt.reshape(given.detach(), (1,) * (4 - given.ndim) + given.shape)
    if images.shape[1] == 1:
        images = mt.concat([images] * 3, axis=1)
    if normalize:
        images = _rescaled(images, value_range, (1, 2, 3) if scale_each else None)
    count, channels, height, width = images.shape
    if count == 1:
        return images[0]
    columns, tall, wide = min(nrow, count), height + gap, width + gap
    shape = channels, -(-count // columns) * tall + gap, columns * wide + gap
    grid = mt.full(shape, pad_value, device=images.device).astype(images.dtype)
    for index in range(count):
        top, left = index // columns * tall + gap, index % columns * wide + gap
        grid[:, top : top + height, left : left + width] = images[index]
    return grid


def _rescaled(
    images: Tensor, bounds: tuple[float, float] | None, axes: tuple[int, ...] | None
) -> Tensor:
    images = images if images.dtype in dtypes.REAL else images.astype(mt.float32)
    if bounds is None:
        least = mt.min(images, axes, keepdims=True)
        return (images - least) / mt.clip(mt.max(images, axes, keepdims=True) - least, 1e-5)
    low, high = bounds
    if not low <= high:
        raise ValueError(f"make_grid: value_range must be (least, greatest), got {bounds}")
    return (mt.clip(images, low, high) - low) / max(high - low, 1e-5)


def save_image(
    tensor: Tensor | Sequence[Tensor],
    fp: str | os.PathLike[str] | IO[bytes],
    format: str | None = None,
    **layout: Unpack[_Layout],
) -> None:
    """Write an image, or the `make_grid` of several, to a path or an open file.

    Floats are clipped to [0, 1], and uint8 is written as it is. `format` is one of Pillow's, such
    as "png"; by default the file's name says which. If this fails, an earlier file is still whole.

    >>> import io
    >>> mt.vision.save_image(mt.rand(4, 3, 8, 8), file := io.BytesIO(), "png", nrow=2)
    >>> file.getvalue()[1:4]
    b'PNG'
    """
    grid = make_grid(tensor, **layout).cpu()
    if grid.shape[0] > 4:
        raise ShapeError(
            f"save_image: expected up to 4 channels, before the rows, got {grid.shape}"
        )
    pixels = grid.numpy().transpose(1, 2, 0)
    if grid.dtype is not dtypes.uint8:
        if grid.dtype not in dtypes.REAL and not np.isin(pixels, (0, 1)).all():
            raise DTypeError(
                f"save_image: expected floats from 0 to 1, or uint8, got {grid.dtype}; cast it, "
                "or pass normalize=True"
            )
        fractions = np.nan_to_num(pixels.astype(np.float32)).clip(0, 1)
        pixels = (fractions * 255 + 0.5).astype(np.uint8)
    image = Image.fromarray(pixels)
    if not isinstance(fp, str | os.PathLike):
        image.save(fp, format)
        return
    encoded = io.BytesIO()
    encoded.name = os.fspath(fp)  # from which Pillow takes the format
    image.save(encoded, format)
    with replacing(os.fspath(fp)) as draft, open(draft, "wb") as file:
        file.write(encoded.getbuffer())
