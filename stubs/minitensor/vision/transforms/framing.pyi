# Made from the source by tools/make_stubs.py.
"""Resizing, cropping, padding and flipping. Sizes are (height, width)."""

from typing import Literal, TypeAlias
from minitensor.core.tensor import Tensor
from minitensor.vision.transforms.arguments import (
    Fill,
    Interpolation,
    InterpolationMode,
    Picture,
    Size,
)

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

def _resized(height: int, width: int, size: Size, max_size: int | None) -> tuple[int, int]: ...
def crop(img: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """A rectangle of an image. What lies outside the image is 0.

    >>> mt.vision.transforms.functional.crop(mt.tensor([[1, 2], [3, 4]]), 1, 1, 1, 2).tolist()
    [[4, 0]]
    """

def _on_canvas(img: Tensor, top: int, left: int, height: int, width: int, fill: Fill) -> Tensor: ...
def filling(owner: str, fill: Fill, img: Tensor) -> Tensor:
    """A fill, as a tensor that broadcasts to the image."""

def center_crop(img: Picture, output_size: Size) -> Picture:
    """The middle of an image, with zeros around it if it is too small.

    >>> mt.vision.transforms.functional.center_crop(mt.arange(9).reshape(3, 3), 1).tolist()
    [[4]]
    """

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

def five_crop(img: Picture, size: Size) -> tuple[Picture, ...]:
    """The corners of an image, row by row, and then its middle.

    >>> [x.item() for x in mt.vision.transforms.functional.five_crop(mt.arange(9).reshape(3, 3), 1)]
    [0, 2, 6, 8, 4]
    """

def ten_crop(img: Picture, size: Size, vertical_flip: bool = False) -> tuple[Picture, ...]:
    """The `five_crop` of an image, and that of its mirror image.

    >>> len(mt.vision.transforms.functional.ten_crop(mt.zeros(3, 4, 4), 2))
    10
    """

def room_for(owner: str, img: object, height: int, width: int) -> tuple[int, int]:
    """How far down and across a crop can start."""

def pad(
    img: Picture, padding: Size, fill: Fill = 0, padding_mode: PaddingMode = "constant"
) -> Picture:
    """An image with a border: of one width, (sides, top and bottom), or (left, top, right, bottom).

    The modes are those of `numpy.pad`. A negative width cuts pixels off.

    >>> mt.vision.transforms.functional.pad(mt.tensor([[1, 2]]), (1, 0), 0, "reflect").tolist()
    [[2, 1, 2, 1]]
    """

def check_padding_mode(owner: str, mode: str) -> None: ...
def hflip(img: Picture) -> Picture:
    """An image with its left and right swapped.

    >>> mt.vision.transforms.functional.hflip(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """

def vflip(img: Picture) -> Picture:
    """An image upside down.

    >>> mt.vision.transforms.functional.vflip(mt.tensor([[1], [2]])).tolist()
    [[2], [1]]
    """

def erase(
    img: Tensor, i: int, j: int, h: int, w: int, v: Tensor | float, inplace: bool = False
) -> Tensor:
    """A tensor with `v` in the rectangle of `h` by `w` whose top is `i` and whose left is `j`.

    >>> mt.vision.transforms.functional.erase(mt.tensor([[1, 2, 3]]), 0, 1, 1, 2, 0).tolist()
    [[1, 0, 0]]
    """
