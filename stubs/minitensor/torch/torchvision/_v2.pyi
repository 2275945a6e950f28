# Made from the source by tools/make_stubs.py.
"""`torchvision.transforms.v2`, for one image at a time: no masks, boxes or labels beside it."""

from typing import Any
import minitensor as mt
from minitensor.core.tensor import Tensor

class ToImage(mt.nn.Module):
    """A Pillow image or an array as a tensor of (channels, height, width), not scaled."""

    def forward(self, image: Any) -> Tensor: ...

class ToDtype(mt.nn.Module):
    """A cast, which with `scale` takes one dtype's range of brightness to the other's."""

    def __init__(self, dtype: Any, scale: bool = False) -> None: ...
    def forward(self, image: Tensor) -> Tensor: ...

__all__ = list(_names)
