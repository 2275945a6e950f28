"""Random crops, turns and other changes of place. `get_params` draws what `forward` would use."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.vision.pillow import Image
from minitensor.vision.transforms import functional as F
from minitensor.vision.transforms.arguments import (
    Fill,
    Interpolation,
    InterpolationMode,
    Picture,
    Range,
    Size,
    as_mode,
    as_range,
    as_size,
    check_number,
    check_tensor,
    dimensions,
    listed,
)
from minitensor.vision.transforms.base import Settings, Transform
from minitensor.vision.transforms.basic import Cropping
from minitensor.vision.transforms.chance import Sometimes, dice
from minitensor.vision.transforms.framing import PaddingMode, check_padding_mode, filling, room_for


@dataclass(eq=False, repr=False)
class RandomCrop(Cropping):
    """A rectangle from anywhere in an image, which is first given any `padding`, as by `Pad`.

    With `pad_if_needed`, an image that is still too small is padded until it fits.

    >>> mt.vision.transforms.RandomCrop(32, padding=4)(mt.zeros(3, 32, 32)).shape
    (3, 32, 32)
    """

    padding: Size | None = None
    pad_if_needed: bool = False
    fill: Fill = 0
    padding_mode: PaddingMode = "constant"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_padding_mode("RandomCrop", self.padding_mode)

    @staticmethod
    def get_params(img: Tensor | Image.Image, output_size: Size) -> tuple[int, int, int, int]:
        """The top, left, height and width, for `functional.crop`."""
        size, source = as_size("RandomCrop", output_size), dice()
        down, across = room_for("RandomCrop", img, *size)
        return source.randint(0, down), source.randint(0, across), *size

    def forward(self, img: Picture) -> Picture:
        if self.padding is not None:
            img = F.pad(img, self.padding, self.fill, self.padding_mode)
        if self.pad_if_needed:
            _, rows, columns = dimensions("RandomCrop", img)
            height, width = as_size("RandomCrop", self.size)
            if rows < height or columns < width:
                lacking = max(width - columns, 0), max(height - rows, 0)
                img = F.pad(img, lacking, self.fill, self.padding_mode)
        return F.crop(img, *self.get_params(img, self.size))


def _check_shapes(owner: str, scale: Range, ratio: Range) -> None:
    as_range(owner, "scale", scale, 0)
    as_range(owner, "ratio", ratio, math.ulp(0))


def _rectangles(
    source: random.Random, area: int, scale: Sequence[float], ratio: Sequence[float]
) -> Iterator[tuple[int, int]]:
    """Ten tries at two sides, the first being `ratio` times the second."""
    for _ in range(10):
        side = math.sqrt(area * source.uniform(*scale))
        stretch = math.exp(source.uniform(*map(math.log, ratio)) / 2)
        yield round(side * stretch), round(side / stretch)


@dataclass(eq=False, repr=False)
class RandomResizedCrop(Cropping):
    """A random rectangle, resized. `scale` bounds its share of the area, `ratio` its width/height.

    >>> mt.vision.transforms.RandomResizedCrop(4)(mt.zeros(3, 9, 9)).shape
    (3, 4, 4)
    """

    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: Interpolation = InterpolationMode.BILINEAR
    antialias: bool | None = True

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_shapes("RandomResizedCrop", self.scale, self.ratio)
        self.interpolation = as_mode("RandomResizedCrop", self.interpolation)

    @staticmethod
    def get_params(
        img: Tensor | Image.Image, scale: Sequence[float], ratio: Sequence[float]
    ) -> tuple[int, int, int, int]:
        """The top, left, height and width. If ten tries do not fit, the largest in the middle."""
        (_, rows, columns), source = dimensions("RandomResizedCrop", img), dice()
        for width, height in _rectangles(source, rows * columns, scale, ratio):
            if 0 < height <= rows and 0 < width <= columns:
                top, left = source.randint(0, rows - height), source.randint(0, columns - width)
                return top, left, height, width
        height = min(rows, max(round(columns / min(ratio)), 1))
        width = min(columns, max(round(rows * max(ratio)), 1))
        return (rows - height) // 2, (columns - width) // 2, height, width

    def forward(self, img: Picture) -> Picture:
        place = self.get_params(img, self.scale, self.ratio)
        return F.resized_crop(img, *place, self.size, self.interpolation, self.antialias)


def _angles(owner: str, name: str, given: Range, *lengths: int) -> list[float]:
    """The ends of one or more ranges, where one number d stands for (-d, d)."""
    values = listed(owner, name, given, 1, *lengths)
    if len(values) == 1:
        check_number(owner, name, values[0], 0)
        values = [-values[0], values[0]]
    return [float(x) for x in values]


@dataclass(eq=False, repr=False)
class RandomRotation(Transform):
    """A turn by up to `degrees` either way, or by an angle from that range.

    >>> mt.vision.transforms.RandomRotation((180, 180))(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """

    degrees: Range
    interpolation: Interpolation = InterpolationMode.NEAREST
    expand: bool = False
    center: Sequence[float] | None = None
    fill: Fill = 0

    def __post_init__(self) -> None:
        self.degrees = _angles("RandomRotation", "degrees", self.degrees, 2)
        self.interpolation = as_mode("RandomRotation", self.interpolation)

    @staticmethod
    def get_params(degrees: Range) -> float:
        """An angle, for `functional.rotate`."""
        return dice().uniform(*_angles("RandomRotation", "degrees", degrees, 2))

    def forward(self, img: Picture) -> Picture:
        angle = self.get_params(self.degrees)
        return F.rotate(img, angle, self.interpolation, self.expand, self.center, self.fill or 0)


@dataclass(eq=False, repr=False)
class RandomAffine(Transform):
    """A random turn, move, scaling and shear.

    `translate` is the largest move, as fractions of the width and the height. `shear` is a range of
    degrees along x, which a range along y may follow.

    >>> mt.vision.transforms.RandomAffine(10, (0.1, 0.1), (0.9, 1.1))(mt.rand(3, 4, 4)).shape
    (3, 4, 4)
    """

    degrees: Range
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Range | None = None
    interpolation: Interpolation = InterpolationMode.NEAREST
    fill: Fill = 0
    center: Sequence[float] | None = None

    def __post_init__(self) -> None:
        owner = "RandomAffine"
        self.degrees = _angles(owner, "degrees", self.degrees, 2)
        self.shear = None if self.shear is None else _angles(owner, "shear", self.shear, 2, 4)
        self.interpolation = as_mode(owner, self.interpolation)
        for fraction in listed(owner, "translate", self.translate or (0, 0), 2):
            check_number(owner, "translate", fraction, 0, 1)
        as_range(owner, "scale", self.scale or (1, 1), math.ulp(0))

    @staticmethod
    def get_params(
        degrees: Range,
        translate: Sequence[float] | None,
        scale_ranges: Sequence[float] | None,
        shears: Range | None,
        img_size: Sequence[int],
    ) -> tuple[float, tuple[int, int], float, tuple[float, float]]:
        """The angle, move, scale and shear, for `functional.affine` at a size (width, height)."""
        draw = dice().uniform
        angle = draw(*_angles("RandomAffine", "degrees", degrees, 2))
        reach = zip(translate or (0, 0), img_size, strict=True)
        across, down = (round(draw(-1, 1) * fraction * length) for fraction, length in reach)
        ends = [*_angles("RandomAffine", "shear", shears or 0, 2, 4), 0, 0]
        shear = draw(*ends[:2]), draw(*ends[2:4])
        return angle, (across, down), draw(*scale_ranges or (1, 1)), shear

    def forward(self, img: Picture) -> Picture:
        size = F.get_image_size(img)
        drawn = self.get_params(self.degrees, self.translate, self.scale, self.shear, size)
        return F.affine(img, *drawn, self.interpolation, self.fill or 0, self.center)


@dataclass(eq=False, repr=False)
class RandomPerspective(Sometimes):
    """With the probability `p`, each corner moves up to `distortion_scale` of the way inwards.

    >>> mt.vision.transforms.RandomPerspective(p=1)(mt.rand(3, 8, 8)).shape
    (3, 8, 8)
    """

    distortion_scale: float = 0.5
    p: float = 0.5
    interpolation: Interpolation = InterpolationMode.BILINEAR
    fill: Fill = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("RandomPerspective", "distortion_scale", self.distortion_scale, 0, 1)
        self.interpolation = as_mode("RandomPerspective", self.interpolation)

    @staticmethod
    def get_params(
        width: int, height: int, distortion_scale: float
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The corners, clockwise from the top left, and where they go."""
        source = dice()

        def inwards(place: int, length: int) -> int:
            step = source.randint(0, int(distortion_scale * (length // 2)))
            return place - step if place else step

        corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
        return corners, [[inwards(x, width), inwards(y, height)] for x, y in corners]

    def _change(self, img: Picture) -> Picture:
        width, height = F.get_image_size(img)
        points = self.get_params(width, height, self.distortion_scale)
        return F.perspective(img, *points, self.interpolation, self.fill or 0)


@dataclass(eq=False, repr=False)
class RandomErasing(Settings, Module):
    """With the probability `p`, a rectangle of a tensor gets `value`, or normal noise for "random".

    `scale` bounds its share of the area, and `ratio` its height/width.

    >>> bool(mt.vision.transforms.RandomErasing(p=1)(mt.ones(3, 9, 9)).all())
    False
    """

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: Range | Literal["random"] = 0
    inplace: bool = False

    def __post_init__(self) -> None:
        check_number("RandomErasing", "p", self.p, 0, 1)
        _check_shapes("RandomErasing", self.scale, self.ratio)
        if isinstance(self.value, str) and self.value != "random":
            raise ValueError(
                f"RandomErasing: value must be numbers or 'random', got {self.value!r}"
            )

    @staticmethod
    def get_params(
        img: Tensor, scale: Sequence[float], ratio: Sequence[float], value: Fill = None
    ) -> tuple[int, int, int, int, Tensor]:
        """The arguments of `functional.erase`. If ten tries do not fit, they change nothing."""
        (_, rows, columns), source = dimensions("RandomErasing", img), dice()
        for height, width in _rectangles(source, rows * columns, scale, ratio):
            if height < rows and width < columns:
                top, left = source.randint(0, rows - height), source.randint(0, columns - width)
                if value is not None:
                    return top, left, height, width, filling("RandomErasing", value, img)
                noise = mt.Generator(img.device).manual_seed(source.getrandbits(64))
                shape = *img.shape[-3:-2], height, width
                return top, left, height, width, mt.randn(shape, generator=noise)
        return 0, 0, rows, columns, img

    def forward(self, img: Tensor) -> Tensor:
        check_tensor("RandomErasing", img)
        if dice().random() >= self.p:
            return img
        value = None if isinstance(self.value, str) else self.value
        return F.erase(img, *self.get_params(img, self.scale, self.ratio, value), self.inplace)
