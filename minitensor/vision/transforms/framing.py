"""Resizing, cropping, padding and flipping. Sizes are (height, width)."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, get_args

import numpy as np

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn import functional as F
from minitensor.vision.pillow import Image, ImageOps
from minitensor.vision.transforms.arguments import (
    Fill,
    Interpolation,
    InterpolationMode,
    Picture,
    Size,
    as_fill,
    as_mode,
    as_sides,
    as_size,
    check_tensor,
    dimensions,
    listed,
    pillows_fill,
    pillows_filter,
)
from minitensor.vision.transforms.conversion import as_floats, from_pixels, rounded_like

PaddingMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric"]


def resize(
    img: Picture,
    size: Size,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Picture:
    """An image at a size. One number is the shorter side, and `max_size` then caps the longer.

    `antialias` smooths a tensor that shrinks, as Pillow always does for its images.

    >>> mt.vision.transforms.functional.resize(mt.zeros(3, 4, 6), 2).shape
    (3, 2, 3)
    """
    mode, (_, height, width) = as_mode("resize", interpolation), dimensions("resize", img)
    wanted: tuple[int, int] = _resized(height, width, size, max_size)
    if wanted == (height, width):
        return img
    if isinstance(img, Image.Image):
        return img.resize(wanted[::-1], pillows_filter(mode))
    name: Any = mode.value
    smooth = name in ("bilinear", "bicubic")
    if not smooth and not name.startswith("nearest"):
        raise ValueError(f"resize: {name} is for Pillow's images; resize before ToTensor")
    planes = mt.reshape(img, (1, -1, height, width))
    if smooth:
        values = F.interpolate(as_floats(planes), wanted, mode=name, antialias=bool(antialias))
        planes = rounded_like(values, img)
    else:  # in the image's own dtype, so that no label of a mask is rounded
        planes = F.interpolate(planes, wanted, mode=name)
    return mt.reshape(planes, (*img.shape[:-2], *wanted))


def _resized(height: int, width: int, size: Size, max_size: int | None) -> tuple[int, int]:
    short, _ = wanted = as_size("resize", size)
    if not height or not width:
        raise ShapeError(f"resize: an image of {height} by {width} is empty")
    if len(listed("resize", "size", size, 1, 2)) == 2:
        if max_size is not None:
            raise ValueError(f"resize: max_size needs a size of one number, got {size}")
        return wanted
    long = short * max(height, width) // min(height, width)
    if max_size is not None:
        if max_size <= short:
            raise ValueError(f"resize: max_size must be over the size, {short}, got {max_size}")
        if long > max_size:
            short, long = max(max_size * short // long, 1), max_size
    return (long, short) if width <= height else (short, long)


def crop(img: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """A rectangle of an image. What lies outside the image is 0.

    >>> mt.vision.transforms.functional.crop(mt.tensor([[1, 2], [3, 4]]), 1, 1, 1, 2).tolist()
    [[4, 0]]
    """
    _, rows, columns = dimensions("crop", img)
    if height < 0 or width < 0:
        raise ValueError(f"crop: the size must not be negative, got {height} by {width}")
    if isinstance(img, Image.Image):
        return img.crop((left, top, left + width, top + height))
    if 0 <= top <= rows - height and 0 <= left <= columns - width:
        return img[..., top : top + height, left : left + width]
    return _on_canvas(img, top, left, height, width, 0)


def _on_canvas(img: Tensor, top: int, left: int, height: int, width: int, fill: Fill) -> Tensor:
    canvas = mt.empty((*img.shape[:-2], height, width), dtype=img.dtype, device=img.device)
    canvas.copy_(filling("pad", fill, img))
    part = img[..., max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    row, column = max(-top, 0), max(-left, 0)
    canvas[..., row : row + part.shape[-2], column : column + part.shape[-1]] = part
    return canvas


def filling(owner: str, fill: Fill, img: Tensor) -> Tensor:
    """A fill, as a tensor that broadcasts to the image."""
    values = as_fill(owner, fill, dimensions(owner, img)[0])
    colour = mt.tensor(values, dtype=img.dtype, device=img.device)
    return mt.reshape(colour, (-1, 1, 1)[-img.ndim :])


def center_crop(img: Picture, output_size: Size) -> Picture:
    """The middle of an image, with zeros around it if it is too small.

    >>> mt.vision.transforms.functional.center_crop(mt.arange(9).reshape(3, 3), 1).tolist()
    [[4]]
    """
    size, own = as_size("center_crop", output_size), dimensions("center_crop", img)[1:]
    spare = [have - want for have, want in zip(own, size, strict=True)]
    top, left = (round(x / 2) if x > 0 else -(-x // 2) for x in spare)
    return crop(img, top, left, *size)


def resized_crop(
    img: Picture,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Size,
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    antialias: bool | None = True,
) -> Picture:
    """`crop`, and then `resize`.

    >>> mt.vision.transforms.functional.resized_crop(mt.zeros(3, 8, 8), 0, 0, 2, 4, 3).shape
    (3, 3, 6)
    """
    return resize(crop(img, top, left, height, width), size, interpolation, antialias=antialias)


def five_crop(img: Picture, size: Size) -> tuple[Picture, ...]:
    """The corners of an image, row by row, and then its middle.

    >>> [x.item() for x in mt.vision.transforms.functional.five_crop(mt.arange(9).reshape(3, 3), 1)]
    [0, 2, 6, 8, 4]
    """
    height, width = as_size("five_crop", size)
    down, across = room_for("five_crop", img, height, width)
    places = [(0, 0), (0, across), (down, 0), (down, across), (round(down / 2), round(across / 2))]
    return tuple(crop(img, top, left, height, width) for top, left in places)


def ten_crop(img: Picture, size: Size, vertical_flip: bool = False) -> tuple[Picture, ...]:
    """The `five_crop` of an image, and that of its mirror image.

    >>> len(mt.vision.transforms.functional.ten_crop(mt.zeros(3, 4, 4), 2))
    10
    """
    return five_crop(img, size) + five_crop(vflip(img) if vertical_flip else hflip(img), size)


def room_for(owner: str, img: object, height: int, width: int) -> tuple[int, int]:
    """How far down and across a crop can start."""
    _, rows, columns = dimensions(owner, img)
    if height > rows or width > columns:
        raise ShapeError(
            f"{owner}: a crop of {height} by {width} does not fit in an image of {rows} by "
            f"{columns}; resize or pad it first"
        )
    return rows - height, columns - width


def pad(
    img: Picture, padding: Size, fill: Fill = 0, padding_mode: PaddingMode = "constant"
) -> Picture:
    """An image with a border: of one width, (sides, top and bottom), or (left, top, right, bottom).

    The modes are those of `numpy.pad`. A negative width cuts pixels off.

    >>> mt.vision.transforms.functional.pad(mt.tensor([[1, 2]]), (1, 0), 0, "reflect").tolist()
    [[2, 1, 2, 1]]
    """
    left, top, right, bottom = as_sides("pad", padding)
    _, height, width = dimensions("pad", img)
    check_padding_mode("pad", padding_mode)
    if min(top, 0) + min(bottom, 0) <= -height or min(left, 0) + min(right, 0) <= -width:
        raise ShapeError(f"pad: {padding} leaves nothing of an image of {height} by {width}")
    if padding_mode == "constant":
        if isinstance(img, Image.Image):
            return ImageOps.expand(img, (left, top, right, bottom), pillows_fill("pad", fill, img))
        return _on_canvas(img, -top, -left, height + top + bottom, width + left + right, fill)
    rows, columns = (
        np.pad(np.arange(max(-a, 0), n + min(b, 0)), (max(a, 0), max(b, 0)), padding_mode)
        for n, a, b in ((height, top, bottom), (width, left, right))
    )
    if isinstance(img, Tensor):
        return img[..., mt.asarray(rows[:, None]), mt.asarray(columns)]
    padded = from_pixels(np.asarray(img)[rows][:, columns], img.mode)
    if img.mode == "P":
        padded.putpalette(img.getpalette() or [])
    return padded


def check_padding_mode(owner: str, mode: str) -> None:
    if mode not in get_args(PaddingMode):
        raise ValueError(f"{owner}: padding_mode must be in {get_args(PaddingMode)}, got {mode!r}")


def hflip(img: Picture) -> Picture:
    """An image with its left and right swapped.

    >>> mt.vision.transforms.functional.hflip(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """
    dimensions("hflip", img)
    if isinstance(img, Image.Image):
        return ImageOps.mirror(img)
    return mt.flip(img, axis=-1).clone()


def vflip(img: Picture) -> Picture:
    """An image upside down.

    >>> mt.vision.transforms.functional.vflip(mt.tensor([[1], [2]])).tolist()
    [[2], [1]]
    """
    dimensions("vflip", img)
    if isinstance(img, Image.Image):
        return ImageOps.flip(img)
    return mt.flip(img, axis=-2).clone()


def erase(
    img: Tensor, i: int, j: int, h: int, w: int, v: Tensor | float, inplace: bool = False
) -> Tensor:
    """A tensor with `v` in the rectangle of `h` by `w` whose top is `i` and whose left is `j`.

    >>> mt.vision.transforms.functional.erase(mt.tensor([[1, 2, 3]]), 0, 1, 1, 2, 0).tolist()
    [[1, 0, 0]]
    """
    check_tensor("erase", img)
    result = img if inplace else img.clone()
    result[..., i : i + h, j : j + w] = mt.asarray(v, device=img.device).astype(img.dtype)
    return result
