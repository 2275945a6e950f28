"""`torchvision.transforms.v2`, for one image at a time: no masks, boxes or labels beside it."""

from __future__ import annotations

from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.torch.door.signatures import public_names
from minitensor.vision import transforms
from minitensor.vision.transforms import functional


class ToImage(mt.nn.Module):
    """A Pillow image or an array as a tensor of (channels, height, width), not scaled."""

    def forward(self, image: Any) -> Tensor:
        if isinstance(image, np.ndarray):
            return mt.tensor(np.atleast_3d(image).transpose(2, 0, 1))
        return image if isinstance(image, Tensor) else functional.pil_to_tensor(image)


class ToDtype(mt.nn.Module):
    """A cast, which with `scale` takes one dtype's range of brightness to the other's."""

    def __init__(self, dtype: Any, scale: bool = False) -> None:
        self.dtype, self.scale = dtype, scale

    def forward(self, image: Tensor) -> Tensor:
        return (functional.convert_image_dtype if self.scale else mt.astype)(image, self.dtype)


_names = public_names(transforms) | {
    "ToDtype": ToDtype,
    "ToImage": ToImage,
    "ToPureTensor": mt.nn.Identity,
}
globals().update(_names)
__all__ = list(_names)
