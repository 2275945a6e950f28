# Made from the source by tools/make_stubs.py.
"""Random changes of colour and focus."""

from dataclasses import dataclass
from typing import TypeAlias
from minitensor.vision.transforms.arguments import Picture, Range, Size
from minitensor.vision.transforms.base import Transform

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
    ) -> None: ...
    @staticmethod
    def get_params(
        brightness: _Bounds, contrast: _Bounds, saturation: _Bounds, hue: _Bounds
    ) -> tuple[list[int], _Factor, _Factor, _Factor, _Factor]:
        """An order for the four changes, and a factor for each that has bounds."""

    def forward(self, img: Picture) -> Picture: ...

def _bounds(name: str, given: Range) -> _Bounds: ...

@dataclass(eq=False, repr=False)
class GaussianBlur(Transform):
    """A blur, whose deviation is `sigma` or is drawn from that range.

    >>> mt.vision.transforms.GaussianBlur(3)(mt.rand(3, 4, 4)).shape
    (3, 4, 4)
    """

    kernel_size: Size
    sigma: Range = ...

    def __post_init__(self) -> None: ...
    def _bounds(self) -> tuple[float, float]: ...
    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        """A deviation."""

    def forward(self, img: Picture) -> Picture: ...
