"""`torchvision.io`, for reading an image file."""

from __future__ import annotations

import enum
from typing import Any

from minitensor.core.tensor import Tensor
from minitensor.vision.pillow import Image
from minitensor.vision.transforms.functional import pil_to_tensor

__all__ = ["ImageReadMode", "decode_image", "read_image"]


class ImageReadMode(enum.Enum):
    """The channels that are wanted, with Pillow's name for them."""

    UNCHANGED, GRAY, GRAY_ALPHA, RGB, RGB_ALPHA = "", "L", "LA", "RGB", "RGBA"


def read_image(path: Any, mode: ImageReadMode | str = ImageReadMode.UNCHANGED) -> Tensor:
    """The pixels of an image file, as (channels, height, width)."""
    wanted = (ImageReadMode[mode.upper()] if isinstance(mode, str) else mode).value
    with Image.open(path) as image:
        return pil_to_tensor(image.convert(wanted) if wanted else image)


decode_image = read_image
