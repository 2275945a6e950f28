# Made from the source by tools/make_stubs.py.
"""`torchvision.io`, for reading an image file."""

import enum
from typing import Any
from minitensor.core.tensor import Tensor

__all__ = ["ImageReadMode", "decode_image", "read_image"]

class ImageReadMode(enum.Enum):
    """The channels that are wanted, with Pillow's name for them."""

    UNCHANGED, GRAY, GRAY_ALPHA, RGB, RGB_ALPHA = ("", "L", "LA", "RGB", "RGBA")

def read_image(path: Any, mode: ImageReadMode | str = ImageReadMode.UNCHANGED) -> Tensor:
    """The pixels of an image file, as (channels, height, width)."""
