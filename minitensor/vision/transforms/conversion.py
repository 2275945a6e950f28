"""Between Pillow's images, arrays and tensors, and between the scales of their values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dtypes import DType, DTypeLike, Kind, as_dtype
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.vision.pillow import Image
from minitensor.vision.transforms.arguments import check_tensor, dimensions, listed

# The modes that hold each number of channels of each dtype. The first is the default.
_MODES: dict[tuple[int, str], tuple[str, ...]] = {
    (1, "bool"): ("1",),
    (1, "uint8"): ("L", "P"),
    (1, "int16"): ("I;16",),
    (1, "uint16"): ("I;16",),
    (1, "int32"): ("I",),
    (1, "float32"): ("F",),
    (2, "uint8"): ("LA",),
    (3, "uint8"): ("RGB", "YCbCr", "HSV"),
    (4, "uint8"): ("RGBA", "CMYK", "RGBX"),
}


def get_dimensions(img: Tensor | Image.Image) -> list[int]:
    """An image's channels, height and width.

    >>> mt.vision.transforms.functional.get_dimensions(mt.zeros(3, 4, 6))
    [3, 4, 6]
    """
    return list(dimensions("get_dimensions", img))


def get_image_size(img: Tensor | Image.Image) -> list[int]:
    """An image's width and height, in that order.

    >>> mt.vision.transforms.functional.get_image_size(mt.zeros(3, 4, 6))
    [6, 4]
    """
    _, height, width = dimensions("get_image_size", img)
    return [width, height]


def get_image_num_channels(img: Tensor | Image.Image) -> int:
    """An image's number of channels.

    >>> mt.vision.transforms.functional.get_image_num_channels(mt.zeros(3, 4, 6))
    3
    """
    return dimensions("get_image_num_channels", img)[0]


def to_tensor(pic: Image.Image | Array) -> Tensor:
    """A Pillow image, or an array of (H, W) or (H, W, C), as (C, H, W). Bytes become 0 to 1.

    >>> import numpy as np
    >>> mt.vision.transforms.functional.to_tensor(np.array([[0, 255]], np.uint8)).tolist()
    [[[0.0, 1.0]]]
    """
    if not isinstance(pic, Image.Image | np.ndarray):
        hint = "; scale a Tensor with ConvertImageDtype" if isinstance(pic, Tensor) else ""
        raise TypeError(
            f"to_tensor: expected a Pillow image or an array, got a {type(pic).__name__}{hint}"
        )
    if isinstance(pic, Image.Image) and pic.mode == "1":
        pic = pic.convert("L")
    planes = _planes("to_tensor", np.asarray(pic))
    if planes.dtype != np.uint8:
        return mt.tensor(planes)
    dtype = dtypes.DEFAULTS[Kind.REAL]
    values = np.divide(planes, 255, dtype=dtypes.compute_dtype(dtype)._numpy, order="C")
    return mt.asarray(values, dtype=dtype)


def pil_to_tensor(pic: Image.Image) -> Tensor:
    """A Pillow image as (C, H, W), with its values and dtype unchanged.

    >>> from PIL import Image
    >>> mt.vision.transforms.functional.pil_to_tensor(Image.new("L", (2, 1), 255)).tolist()
    [[[255, 255]]]
    """
    if not isinstance(pic, Image.Image):
        raise TypeError(f"pil_to_tensor: expected a Pillow image, got a {type(pic).__name__}")
    pixels = np.asarray(pic.convert("L")) > 0 if pic.mode == "1" else np.asarray(pic)
    return mt.tensor(_planes("pil_to_tensor", pixels))


def _planes(owner: str, pixels: Array) -> Array:
    if pixels.ndim not in (2, 3):
        raise ShapeError(f"{owner}: expected an array of (H, W) or (H, W, C), got {pixels.shape}")
    return pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


def to_pil_image(pic: Tensor | Array, mode: str | None = None) -> Image.Image:
    """A tensor of (C, H, W), an array of (H, W, C), or either of (H, W), as a Pillow image.

    Floats are clipped to [0, 1] and become bytes, unless `mode` is "F".

    >>> image = mt.vision.transforms.functional.to_pil_image(mt.ones(3, 4, 6))
    >>> image.mode, image.size, image.getpixel((0, 0))
    ('RGB', (6, 4), (255, 255, 255))
    """
    if isinstance(pic, Tensor):
        pixels = pic.detach().cpu().numpy()
        pixels = pixels.transpose(1, 2, 0) if pixels.ndim == 3 else pixels
    elif isinstance(pic, np.ndarray):
        pixels = pic
    else:
        raise TypeError(f"to_pil_image: expected a Tensor or an array, got a {type(pic).__name__}")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or not 1 <= channels <= 4:
        form = "(C, H, W)" if isinstance(pic, Tensor) else "(H, W, C)"
        raise ShapeError(
            f"to_pil_image: expected one image of {form}, with up to 4 channels, got {pic.shape}"
        )
    if dtypes.from_numpy(pixels.dtype) in dtypes.REAL:
        pixels = pixels.astype(np.float32) if mode == "F" or pixels.itemsize < 4 else pixels
        if mode != "F":
            pixels = (np.nan_to_num(pixels).clip(0, 1) * 255).astype(np.uint8)
    modes = _MODES.get((channels, pixels.dtype.name), ())
    if not modes or mode not in (None, *modes):
        fix = f"use one of {modes}" if modes else "cast it to uint8"
        raise ValueError(
            f"to_pil_image: {channels} channels of {pixels.dtype} have no mode {mode or 'at all'}; "
            + fix
        )
    return from_pixels(pixels, mode or modes[0])


def from_pixels(pixels: Array, mode: str) -> Image.Image:
    """A Pillow image with a copy of an array of (H, W, ...), whose values suit the mode."""
    size = pixels.shape[1], pixels.shape[0]
    return Image.frombytes(mode, size, pixels.tobytes(), "raw", "1;8" if mode == "1" else mode)


def white_of(dtype: DType) -> int:
    """The value of full brightness."""
    return int(mt.iinfo(dtype).max) if dtype in dtypes.INTEGER else 1


def as_floats(image: Tensor) -> Tensor:
    """An image's values, on the same scale, in a dtype that can be calculated with."""
    return image if image.dtype in (mt.float32, mt.float64) else image.astype(mt.float32)


def rounded_like(values: Tensor, image: Tensor) -> Tensor:
    """Undo `as_floats`."""
    if image.dtype in dtypes.REAL:
        return values.astype(image.dtype, copy=False)
    least = mt.iinfo(image.dtype).min if image.dtype in dtypes.INTEGER else 0
    return mt.clip(mt.round(values), least, white_of(image.dtype)).astype(image.dtype)


def convert_image_dtype(image: Tensor, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """An image in another dtype, scaled so that white stays white: 1, or an integer's largest.

    >>> mt.vision.transforms.functional.convert_image_dtype(mt.ones(1, 1), mt.uint8).tolist()
    [[255]]
    """
    if not isinstance(image, Tensor):
        raise TypeError(f"convert_image_dtype: expected a Tensor, got a {type(image).__name__}")
    source, target = image.dtype, as_dtype(dtype)
    before, after = white_of(source), white_of(target)
    if target in dtypes.REAL:
        return (image if before == 1 else _wide(image, target) / before).astype(target, copy=False)
    if source in dtypes.REAL:
        values = _wide(image, mt.float32 if target.itemsize == 1 else mt.float64)
        if target.itemsize == 8:
            raise DTypeError(f"convert_image_dtype: no float can tell {target}'s levels apart")
        # Just short of one more than white, so that each level gets an equal part of [0, 1].
        return (mt.clip(values, 0, 1) * (after + 0.999)).astype(target)
    if before > after:
        return (image // ((before + 1) // (after + 1))).astype(target)
    return image.astype(target) * (after if before == 1 else (after + 1) // (before + 1))


def _wide(image: Tensor, dtype: DType) -> Tensor:
    return image.astype(mt.float64) if dtype is mt.float64 else as_floats(image)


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
    check_tensor("normalize", tensor)
    if tensor.dtype not in dtypes.REAL:
        raise DTypeError(
            f"normalize: expected floats, got {tensor.dtype}; put ConvertImageDtype before it"
        )
    if tensor.ndim < 3:
        raise ShapeError(f"normalize: expected an image of (..., C, H, W), got {tensor.shape}")
    shift, scale = _by_channel("mean", mean, tensor), _by_channel("std", std, tensor)
    result = (tensor - shift) / scale
    return tensor.copy_(result) if inplace else result


def _by_channel(name: str, given: object, image: Tensor) -> Tensor | float:
    if isinstance(given, Tensor) and (given.ndim > 1 or given.requires_grad):
        values = given.to(image.device, image.dtype)
        return mt.reshape(values, (-1, 1, 1)) if values.ndim == 1 else values
    numbers = listed(f"normalize, of an image of {image.shape}", name, given, 1, image.shape[-3])
    if name == "std" and not all(numbers):
        raise ValueError(f"normalize: std must not be 0, got {given}")
    if len(set(numbers)) == 1:
        return float(numbers[0])
    return mt.tensor([[[x]] for x in numbers], dtype=image.dtype, device=image.device)
