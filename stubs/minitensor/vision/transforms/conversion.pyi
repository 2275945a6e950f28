# Made from the source by tools/make_stubs.py.
"""Between Pillow's images, arrays and tensors, and between the scales of their values."""

from collections.abc import Sequence
from minitensor.core import dtypes
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.vision.pillow import Image

_MODES: dict[tuple[int, str], tuple[str, ...]] = ...

def get_dimensions(img: Tensor | Image.Image) -> list[int]:
    """An image's channels, height and width.

    >>> mt.vision.transforms.functional.get_dimensions(mt.zeros(3, 4, 6))
    [3, 4, 6]
    """

def get_image_size(img: Tensor | Image.Image) -> list[int]:
    """An image's width and height, in that order.

    >>> mt.vision.transforms.functional.get_image_size(mt.zeros(3, 4, 6))
    [6, 4]
    """

def get_image_num_channels(img: Tensor | Image.Image) -> int:
    """An image's number of channels.

    >>> mt.vision.transforms.functional.get_image_num_channels(mt.zeros(3, 4, 6))
    3
    """

def to_tensor(pic: Image.Image | Array) -> Tensor:
    """A Pillow image, or an array of (H, W) or (H, W, C), as (C, H, W). Bytes become 0 to 1.

    >>> import numpy as np
    >>> mt.vision.transforms.functional.to_tensor(np.array([[0, 255]], np.uint8)).tolist()
    [[[0.0, 1.0]]]
    """

def pil_to_tensor(pic: Image.Image) -> Tensor:
    """A Pillow image as (C, H, W), with its values and dtype unchanged.

    >>> from PIL import Image
    >>> mt.vision.transforms.functional.pil_to_tensor(Image.new("L", (2, 1), 255)).tolist()
    [[[255, 255]]]
    """

def _planes(owner: str, pixels: Array) -> Array: ...
def to_pil_image(pic: Tensor | Array, mode: str | None = None) -> Image.Image:
    """A tensor of (C, H, W), an array of (H, W, C), or either of (H, W), as a Pillow image.

    Floats are clipped to [0, 1] and become bytes, unless `mode` is "F".

    >>> image = mt.vision.transforms.functional.to_pil_image(mt.ones(3, 4, 6))
    >>> image.mode, image.size, image.getpixel((0, 0))
    ('RGB', (6, 4), (255, 255, 255))
    """

def from_pixels(pixels: Array, mode: str) -> Image.Image:
    """A Pillow image with a copy of an array of (H, W, ...), whose values suit the mode."""

def white_of(dtype: DType) -> int:
    """The value of full brightness."""

def as_floats(image: Tensor) -> Tensor:
    """An image's values, on the same scale, in a dtype that can be calculated with."""

def rounded_like(values: Tensor, image: Tensor) -> Tensor:
    """Undo `as_floats`."""

def convert_image_dtype(image: Tensor, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """An image in another dtype, scaled so that white stays white: 1, or an integer's largest.

    >>> mt.vision.transforms.functional.convert_image_dtype(mt.ones(1, 1), mt.uint8).tolist()
    [[255]]
    """

def _wide(image: Tensor, dtype: DType) -> Tensor: ...
def normalize(
    tensor: Tensor,
    mean: float | Sequence[float] | Tensor,
    std: float | Sequence[float] | Tensor,
    inplace: bool = False,
) -> Tensor:
    """(tensor - mean) / std, with one mean and deviation, or one of each for each channel.

    >>> mt.vision.transforms.functional.normalize(mt.ones(2, 1, 1), [0.5, 0], 0.5).tolist()
    [[[1.0]], [[2.0]]]
    """

def _by_channel(name: str, given: object, image: Tensor) -> Tensor | float: ...
