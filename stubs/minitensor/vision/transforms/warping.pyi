# Made from the source by tools/make_stubs.py.
"""Rotations, and other affine and projective maps.

Each is a matrix that takes a point (x, y, 1) of the result to the point of the image that it shows.
y runs downwards, and (0, 0) is the outer corner of the first pixel.
"""

from collections.abc import Sequence
from minitensor.core.spec import Array
from minitensor.vision.transforms.arguments import (
    Fill,
    Interpolation,
    InterpolationMode,
    Picture,
    Range,
)

def rotate(
    img: Picture,
    angle: float,
    interpolation: Interpolation = InterpolationMode.NEAREST,
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Fill = None,
) -> Picture:
    """An image turned anticlockwise by some degrees, about its middle or the point (x, y).

    With `expand`, the result is large enough for all of it.

    >>> mt.vision.transforms.functional.rotate(mt.tensor([[1, 2], [3, 4]]), 90).tolist()
    [[2, 4], [1, 3]]
    """

def affine(
    img: Picture,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Range,
    interpolation: Interpolation = InterpolationMode.NEAREST,
    fill: Fill = None,
    center: Sequence[float] | None = None,
) -> Picture:
    """An image sheared, scaled, turned clockwise, and then moved by (x, y). Angles are degrees.

    `shear` is along x, or is a pair for x and y.

    >>> mt.vision.transforms.functional.affine(mt.tensor([[1, 2, 3]]), 0, (1, 0), 1, 0).tolist()
    [[0, 1, 2]]
    """

def perspective(
    img: Picture,
    startpoints: Sequence[Sequence[float]],
    endpoints: Sequence[Sequence[float]],
    interpolation: Interpolation = InterpolationMode.BILINEAR,
    fill: Fill = None,
) -> Picture:
    """An image projected so that four points (x, y) of it land on four others.

    >>> square, wider = [[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [2, 0], [2, 1], [0, 1]]
    >>> mt.vision.transforms.functional.perspective(mt.tensor([[7, 9]]), square, wider, 0).tolist()
    [[7, 7]]
    """

def _pivot(owner: str, img: object, center: Sequence[float] | None) -> Array: ...
def _shift(by: Array) -> Array: ...
def _turn(degrees: float) -> Array: ...
def _smoothing(owner: str, interpolation: Interpolation) -> InterpolationMode: ...
def _warp(
    owner: str, img: Picture, matrix: Array, size: Array, interpolation: Interpolation, fill: Fill
) -> Picture: ...
