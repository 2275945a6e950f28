"""Random changes of colour and focus."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeAlias

from minitensor.vision.transforms import functional as F
from minitensor.vision.transforms.arguments import Picture, Range, Size, as_range, listed
from minitensor.vision.transforms.base import Transform
from minitensor.vision.transforms.chance import dice
from minitensor.vision.transforms.colour import as_kernel_size

_Bounds: TypeAlias = tuple[float, float] | None
_Factor: TypeAlias = float | None


class ColorJitter(Transform):
    """Brightness, contrast, saturation and hue, changed by random factors in a random order.

    Each is (least, greatest), or the most by which its factor differs from no change.

    >>> mt.vision.transforms.ColorJitter(brightness=0.5, hue=0.1)
    ColorJitter(brightness=(0.5, 1.5), contrast=None, saturation=None, hue=(-0.1, 0.1))
    """

    brightness: _Bounds
    contrast: _Bounds
    saturation: _Bounds
    hue: _Bounds

    def __init__(
        self, brightness: Range = 0, contrast: Range = 0, saturation: Range = 0, hue: Range = 0
    ) -> None:
        self.brightness = _bounds("brightness", brightness)
        self.contrast = _bounds("contrast", contrast)
        self.saturation = _bounds("saturation", saturation)
        self.hue = _bounds("hue", hue)

    @staticmethod
    def get_params(
        brightness: _Bounds, contrast: _Bounds, saturation: _Bounds, hue: _Bounds
    ) -> tuple[list[int], _Factor, _Factor, _Factor, _Factor]:
        """An order for the four changes, and a factor for each that has bounds."""
        source = dice()
        given = brightness, contrast, saturation, hue
        b, c, s, h = (None if bounds is None else source.uniform(*bounds) for bounds in given)
        return source.sample(range(4), 4), b, c, s, h

    def forward(self, img: Picture) -> Picture:
        order, *factors = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
        changes = F.adjust_brightness, F.adjust_contrast, F.adjust_saturation, F.adjust_hue
        for which in order:
            if (factor := factors[which]) is not None:
                img = changes[which](img, factor)
        return img


def _bounds(name: str, given: Range) -> _Bounds:
    middle, least, most = (0, -0.5, 0.5) if name == "hue" else (1, 0, math.inf)
    values = listed("ColorJitter", name, given, 1, 2)
    if len(values) == 1:
        values = [max(middle - values[0], least), middle + values[0]]
    bounds = as_range("ColorJitter", name, values, least, most)
    return None if bounds == (middle, middle) else bounds


@dataclass(eq=False, repr=False)
class GaussianBlur(Transform):
    """A blur, whose deviation is `sigma` or is drawn from that range.

    >>> mt.vision.transforms.GaussianBlur(3)(mt.rand(3, 4, 4)).shape
    (3, 4, 4)
    """

    kernel_size: Size
    sigma: Range = (0.1, 2.0)

    def __post_init__(self) -> None:
        self.kernel_size = as_kernel_size("GaussianBlur", self.kernel_size)
        self.sigma = self._bounds()

    def _bounds(self) -> tuple[float, float]:
        values = listed("GaussianBlur", "sigma", self.sigma, 1, 2)
        return as_range("GaussianBlur", "sigma", (values[0], values[-1]), math.ulp(0))

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        """A deviation."""
        return dice().uniform(sigma_min, sigma_max)

    def forward(self, img: Picture) -> Picture:
        return F.gaussian_blur(img, self.kernel_size, self.get_params(*self._bounds()))
