"""What counts as an image, and the checks of arguments that several transforms take."""

from __future__ import annotations

import enum
import math
import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.vision.pillow import Image

# A Pillow image, or a tensor of (..., channels, height, width). A result is of the same kind.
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


Interpolation: TypeAlias = InterpolationMode | int  # the integers are Pillow's constants


def as_mode(owner: str, given: Interpolation) -> InterpolationMode:
    if isinstance(given, int) and given in tuple(Image.Resampling):
        return InterpolationMode[Image.Resampling(given).name]
    if not isinstance(given, InterpolationMode):
        raise TypeError(
            f"{owner}: interpolation must be an InterpolationMode, such as "
            f"InterpolationMode.BILINEAR, got {given!r}"
        )
    return given


def pillows_filter(mode: InterpolationMode) -> Image.Resampling:
    return Image.Resampling[mode.name.removesuffix("_EXACT")]


def dimensions(owner: str, image: object) -> tuple[int, int, int]:
    """The channels, height and width of what must be an image."""
    if isinstance(image, Image.Image):
        return len(image.getbands()), image.height, image.width
    if not isinstance(image, Tensor):
        raise TypeError(
            f"{owner}: expected a Pillow image or a Tensor, got a {type(image).__name__}; convert "
            "an array with ToTensor or ToPILImage first"
        )
    if image.ndim < 2:
        raise ShapeError(f"{owner}: expected an image of (..., H, W), got {image.shape}")
    return image.shape[-3] if image.ndim > 2 else 1, image.shape[-2], image.shape[-1]


def check_tensor(owner: str, img: object) -> None:
    if not isinstance(img, Tensor):
        raise TypeError(
            f"{owner}: expected a Tensor, got a {type(img).__name__}; put ToTensor before it"
        )


def listed(owner: str, name: str, given: Any, *lengths: int) -> list[Any]:
    """A number or a sequence of them, as a list that has one of some lengths."""
    plain = given.tolist() if hasattr(given, "tolist") else given
    values = list(plain) if isinstance(plain, Sequence) else [plain]
    if len(values) not in lengths or not all(isinstance(x, numbers.Real) for x in values):
        counts = " or ".join(map(str, dict.fromkeys(lengths)))
        raise ValueError(f"{owner}: {name} must be {counts} numbers, got {given!r:.80}")
    return values


def as_size(owner: str, given: Size, name: str = "size") -> tuple[int, int]:
    """Two positive integers, of which one may stand for both."""
    values = listed(owner, name, given, 1, 2)
    if not all(x >= 1 and x % 1 == 0 for x in values):
        raise ValueError(f"{owner}: {name} must be positive and whole, got {given!r}")
    return int(values[0]), int(values[-1])


def as_sides(owner: str, padding: Size) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a padding."""
    values = [as_int(owner, x) for x in listed(owner, "padding", padding, 1, 2, 4)]
    left, top, right, bottom = (values * 4)[:4]
    return left, top, right, bottom


def as_range(
    owner: str, name: str, given: Range, least: float = -math.inf, most: float = math.inf
) -> tuple[float, float]:
    """An interval within two limits."""
    low, high = listed(owner, name, given, 2)
    if not least <= low <= high <= most:
        limits = f", from {least} to {most}" * (least > -math.inf)
        raise ValueError(f"{owner}: {name} must be (least, greatest){limits}, got {given!r}")
    return float(low), float(high)


def check_number(owner: str, name: str, value: float, least: float, most: float = math.inf) -> None:
    if not least <= value <= most:
        limits = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{owner}: {name} must be {limits}, got {value}")


def as_fill(owner: str, fill: Fill, channels: int) -> list[float]:
    """A value for each channel."""
    values = listed(owner, "fill", 0 if fill is None else fill, 1, channels)
    return values * (channels // len(values))


def pillows_fill(owner: str, fill: Fill, image: Image.Image) -> Any:
    values = as_fill(owner, fill, len(image.getbands()))
    colour = tuple(values if image.mode == "F" else map(int, values))
    return colour if len(colour) > 1 else colour[0]
