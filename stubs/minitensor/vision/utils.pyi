# Made from the source by tools/make_stubs.py.
"""Laying out a batch of images as one, and saving it."""

import os
from collections.abc import Sequence
from typing import IO, TypedDict, Unpack
from minitensor.core.tensor import Tensor

__all__ = ["make_grid", "save_image"]

class _Layout(TypedDict, total=False):
    nrow: int
    padding: int
    normalize: bool
    value_range: tuple[float, float] | None
    scale_each: bool
    pad_value: float

def make_grid(
    tensor: Tensor | Sequence[Tensor],
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """A batch (N, C, H, W), or a list of images, as one image with `nrow` of them in each row.

    Grey images get three channels. `normalize` maps `value_range` to [0, 1]; by default that is
    the range of all the images, or with `scale_each` of each. A single image gets no border.

    >>> mt.vision.make_grid(mt.zeros(5, 1, 8, 8), nrow=3).shape
    (3, 22, 32)
    """

def _rescaled(
    images: Tensor, bounds: tuple[float, float] | None, axes: tuple[int, ...] | None
) -> Tensor: ...
def save_image(
    tensor: Tensor | Sequence[Tensor],
    fp: str | os.PathLike[str] | IO[bytes],
    format: str | None = None,
    **layout: Unpack[_Layout],
) -> None:
    """Write an image, or the `make_grid` of several, to a path or an open file.

    Floats are clipped to [0, 1], and uint8 is written as it is. `format` is one of Pillow's, such
    as "png"; by default the file's name says which. If this fails, an earlier file is still whole.

    >>> import io
    >>> mt.vision.save_image(mt.rand(4, 3, 8, 8), file := io.BytesIO(), "png", nrow=2)
    >>> file.getvalue()[1:4]
    b'PNG'
    """
