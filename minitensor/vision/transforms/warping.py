"""Rotations, and other affine and projective maps.

Each is a matrix that takes a point (x, y, 1) of the result to the point of the image that it shows.
y runs downwards, and (0, 0) is the outer corner of the first pixel.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.spec import Array
from minitensor.nn import functional as F
from minitensor.vision.pillow import Image
from minitensor.vision.transforms.arguments import (
    Fill,
    Interpolation,
    InterpolationMode,
    Picture,
    Range,
    as_mode,
    dimensions,
    listed,
    pillows_fill,
    pillows_filter,
)
from minitensor.vision.transforms.conversion import as_floats, rounded_like
from minitensor.vision.transforms.framing import filling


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
    _, height, width = dimensions("rotate", img)
    (angle,), pivot = listed("rotate", "angle", angle, 1), _pivot("rotate", img, center)
    if isinstance(img, Image.Image):
        resample = pillows_filter(_smoothing("rotate", interpolation))
        about = None if center is None else (pivot[0], pivot[1])
        return img.rotate(angle, resample, expand, about, None, pillows_fill("rotate", fill, img))
    matrix = _shift(pivot) @ _turn(angle) @ _shift(-pivot)
    size = own = np.array([width, height])
    if expand:
        corners = np.array([[0, 0, width, width], [0, height, 0, height], [1, 1, 1, 1]])
        reach = (matrix @ corners)[:2].round(4)
        size = (np.ceil(reach.max(1)) - np.floor(reach.min(1))).astype(int)
    return _warp("rotate", img, matrix @ _shift((own - size) / 2), size, interpolation, fill)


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
    _, height, width = dimensions("affine", img)
    if not scale > 0:
        raise ValueError(f"affine: scale must be positive, got {scale}")
    shears = listed("affine", "shear", shear if isinstance(shear, Sequence) else [shear, 0], 1, 2)
    along_x, along_y = np.eye(3), np.eye(3)
    along_x[0, 1], along_y[1, 0] = (math.tan(math.radians(x)) for x in (shears[0], shears[-1]))
    (angle,), pivot = listed("affine", "angle", angle, 1), _pivot("affine", img, center)
    moved = pivot + listed("affine", "translate", translate, 2)
    undone = along_x @ along_y @ _turn(-angle) / [[scale], [scale], [1]]
    matrix = _shift(pivot) @ undone @ _shift(-moved)
    return _warp("affine", img, matrix, np.array([width, height]), interpolation, fill)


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
    _, height, width = dimensions("perspective", img)
    start, end = np.array(startpoints, float), np.array(endpoints, float)
    if start.shape != (4, 2) or end.shape != (4, 2):
        raise ValueError(
            f"perspective: expected four points (x, y) twice, got {start.shape} and {end.shape}"
        )
    # With the matrix's last entry 1, each coordinate gives a linear equation in the other eight.
    points = np.column_stack([end, np.ones(4)])
    scaled = -start.T.reshape(8, 1) * np.tile(end, (2, 1))
    equations = np.column_stack([np.kron(np.eye(2), points), scaled])
    matrix = np.append(np.linalg.lstsq(equations, start.T.ravel())[0], 1).reshape(3, 3)
    return _warp("perspective", img, matrix, np.array([width, height]), interpolation, fill)


def _pivot(owner: str, img: object, center: Sequence[float] | None) -> Array:
    _, height, width = dimensions(owner, img)
    point = [width / 2, height / 2] if center is None else listed(owner, "center", center, 2)
    return np.array(point, float)


def _shift(by: Array) -> Array:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def _turn(degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _smoothing(owner: str, interpolation: Interpolation) -> InterpolationMode:
    mode = as_mode(owner, interpolation)
    if mode.name not in ("NEAREST", "NEAREST_EXACT", "BILINEAR", "BICUBIC"):
        raise ValueError(f"{owner}: interpolation must be nearest, bilinear or bicubic, got {mode}")
    return mode


def _warp(
    owner: str, img: Picture, matrix: Array, size: Array, interpolation: Interpolation, fill: Fill
) -> Picture:
    mode, (wide, tall) = _smoothing(owner, interpolation), size.tolist()
    if isinstance(img, Image.Image):
        flat = not matrix[2, :2].any()
        kind = Image.Transform.AFFINE if flat else Image.Transform.PERSPECTIVE
        entries, colour = matrix.ravel()[: 6 if flat else 8], pillows_fill(owner, fill, img)
        return img.transform((wide, tall), kind, entries.tolist(), pillows_filter(mode), 1, colour)
    height, width = img.shape[-2:]
    x, y = np.meshgrid(np.arange(wide) + 0.5, np.arange(tall) + 0.5)
    points = np.stack([x, y, np.ones_like(x)], -1) @ matrix.T
    planes = as_floats(mt.reshape(img, (1, -1, height, width)))
    with np.errstate(all="ignore"):  # at a horizon
        places = np.nan_to_num(points[..., :2] / points[..., 2:] / [width / 2, height / 2] - 1)
    grid = mt.tensor(places.clip(-9, 9)[None], dtype=planes.dtype, device=img.device)
    name: Any = mode.value.removesuffix("-exact")
    values = mt.reshape(F.grid_sample(planes, grid, name), (*img.shape[:-2], tall, wide))
    if fill is not None:
        covered = F.grid_sample(mt.ones_like(planes[:, :1]), grid, name)[0, 0]
        values = values * covered + (1 - covered) * filling(owner, fill, values)
    return rounded_like(values, img)
