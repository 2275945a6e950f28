# Made from the source by tools/make_stubs.py.
"""What counts as an image, and the checks of arguments that several transforms take."""

import enum
import math
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar
from minitensor.core.tensor import Tensor
from minitensor.vision.pillow import Image

Picture = TypeVar("Picture", Tensor, Image.Image)
Size: TypeAlias = int | Sequence[int]
Fill: TypeAlias = float | Sequence[float] | None
Range: TypeAlias = float | Sequence[float]

class InterpolationMode(enum.Enum):
    """How values between pixels are worked out. The last three are for Pillow's images alone.

    >>> mt.vision.transforms.InterpolationMode.BICUBIC.value
    'bicubic'
    """

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"

Interpolation: TypeAlias = InterpolationMode | int

def as_mode(owner: str, given: Interpolation) -> InterpolationMode: ...
def pillows_filter(mode: InterpolationMode) -> Image.Resampling: ...
def dimensions(owner: str, image: object) -> tuple[int, int, int]:
    """The channels, height and width of what must be an image."""

def check_tensor(owner: str, img: object) -> None: ...
def listed(owner: str, name: str, given: Any, *lengths: int) -> list[Any]:
    """A number or a sequence of them, as a list that has one of some lengths."""

def as_size(owner: str, given: Size, name: str = "size") -> tuple[int, int]:
    """Two positive integers, of which one may stand for both."""

def as_sides(owner: str, padding: Size) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a padding."""

def as_range(
    owner: str, name: str, given: Range, least: float = -math.inf, most: float = math.inf
) -> tuple[float, float]:
    """An interval within two limits."""

def check_number(
    owner: str, name: str, value: float, least: float, most: float = math.inf
) -> None: ...
def as_fill(owner: str, fill: Fill, channels: int) -> list[float]:
    """A value for each channel."""

def pillows_fill(owner: str, fill: Fill, image: Image.Image) -> Any: ...
