"""Changes of tone and colour, and blurring. A tensor has 1 or 3 channels, on a scale to white."""

from __future__ import annotations

import numpy as np

import minitensor as mt
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn import functional as F
from minitensor.vision.pillow import Image, ImageEnhance, ImageOps
from minitensor.vision.transforms.arguments import (
    Picture,
    Range,
    Size,
    as_size,
    check_number,
    dimensions,
    listed,
)
from minitensor.vision.transforms.conversion import (
    as_floats,
    convert_image_dtype,
    pil_to_tensor,
    rounded_like,
    to_pil_image,
    white_of,
)
from minitensor.vision.transforms.framing import pad


def _channels(owner: str, img: object) -> int:
    channels = dimensions(owner, img)[0]
    if isinstance(img, Tensor) and channels not in (1, 3):
        raise ShapeError(f"{owner}: expected (..., C, H, W) with 1 or 3 channels, got {img.shape}")
    return channels


def _check_factor(owner: str, img: object, factor: float) -> int:
    check_number(owner, "the factor", factor, 0)
    return _channels(owner, img)


def _check_bytes(owner: str, img: Tensor) -> None:
    if img.dtype is not mt.uint8:
        raise DTypeError(f"{owner}: expected uint8, got {img.dtype}; put it before ToTensor")


def _blend(img: Tensor, other: Tensor | float, factor: float) -> Tensor:
    """`other` at a factor of 0, the image at 1, and further from `other` beyond."""
    mixed = float(factor) * as_floats(img) + (1 - float(factor)) * other
    return mt.clip(mixed, 0, white_of(img.dtype)).astype(img.dtype, copy=False)


def _grey(img: Tensor) -> Tensor:
    if img.ndim < 3 or img.shape[-3] == 1:
        return img.clone()
    red, green, blue = (as_floats(img)[..., n : n + 1, :, :] for n in range(3))
    return (0.2989 * red + 0.587 * green + 0.114 * blue).astype(img.dtype, copy=False)


def rgb_to_grayscale(img: Picture, num_output_channels: int = 1) -> Picture:
    """An image's brightness, by the weights of ITU-R 601, in 1 channel or in 3 equal ones.

    >>> mt.vision.transforms.functional.rgb_to_grayscale(mt.zeros(3, 4, 4)).shape
    (1, 4, 4)
    """
    _channels("rgb_to_grayscale", img)
    if num_output_channels not in (1, 3):
        raise ValueError(
            f"rgb_to_grayscale: num_output_channels must be 1 or 3, got {num_output_channels}"
        )
    if isinstance(img, Image.Image):
        return img.convert("L").convert("L" if num_output_channels == 1 else "RGB")
    return mt.tile(_grey(img), (num_output_channels, 1, 1))


def adjust_brightness(img: Picture, brightness_factor: float) -> Picture:
    """An image that is black at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_brightness(mt.tensor([[0.25, 0.75]]), 2).tolist()
    [[0.5, 1.0]]
    """
    _check_factor("adjust_brightness", img, brightness_factor)
    if isinstance(img, Image.Image):
        return ImageEnhance.Brightness(img).enhance(brightness_factor)
    return _blend(img, 0, brightness_factor)


def adjust_contrast(img: Picture, contrast_factor: float) -> Picture:
    """An image that is its mean grey at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_contrast(mt.tensor([[0.25, 0.75]]), 2).tolist()
    [[0.0, 1.0]]
    """
    _check_factor("adjust_contrast", img, contrast_factor)
    if isinstance(img, Image.Image):
        return ImageEnhance.Contrast(img).enhance(contrast_factor)
    return _blend(img, mt.mean(as_floats(_grey(img)), (-2, -1), keepdims=True), contrast_factor)


def adjust_saturation(img: Picture, saturation_factor: float) -> Picture:
    """An image that is grey at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_saturation(mt.rand(3, 4, 4), 0.5).shape
    (3, 4, 4)
    """
    channels = _check_factor("adjust_saturation", img, saturation_factor)
    if isinstance(img, Image.Image):
        return ImageEnhance.Color(img).enhance(saturation_factor)
    return img if channels == 1 else _blend(img, as_floats(_grey(img)), saturation_factor)


def adjust_sharpness(img: Picture, sharpness_factor: float) -> Picture:
    """An image that is blurred at a factor of 0, and unchanged at 1. Its border is kept.

    >>> mt.vision.transforms.functional.adjust_sharpness(mt.rand(3, 4, 4), 2).shape
    (3, 4, 4)
    """
    _check_factor("adjust_sharpness", img, sharpness_factor)
    if isinstance(img, Image.Image):
        return ImageEnhance.Sharpness(img).enhance(sharpness_factor)
    if min(img.shape[-2:]) < 3:
        return img
    values, blurred = as_floats(img), img.clone()
    rows = values[..., :-2, :] + values[..., 1:-1, :] + values[..., 2:, :]
    around = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
    blurred[..., 1:-1, 1:-1] = rounded_like((around + 4 * values[..., 1:-1, 1:-1]) / 13, img)
    return _blend(img, as_floats(blurred), sharpness_factor)


def adjust_hue(img: Picture, hue_factor: float) -> Picture:
    """An image with its colours moved round the colour wheel, by -0.5 to 0.5 of a turn.

    >>> red = mt.tensor([1.0, 0.0, 0.0]).reshape(3, 1, 1)
    >>> mt.vision.transforms.functional.adjust_hue(red, 0.5).reshape(3).tolist()
    [0.0, 1.0, 1.0]
    """
    check_number("adjust_hue", "hue_factor", hue_factor, -0.5, 0.5)
    if _channels("adjust_hue", img) == 1 and getattr(img, "mode", None) != "P":
        return img
    if isinstance(img, Image.Image):
        hues, *rest = img.convert("HSV").split()
        turned = hues.point([(level + int(hue_factor * 255)) % 256 for level in range(256)])
        return Image.merge("HSV", [turned, *rest]).convert(img.mode)
    values = _fractions(img)
    red, green, blue = (values[..., n : n + 1, :, :] for n in range(3))
    top = mt.max(values, -3, keepdims=True)
    chroma = top - mt.min(values, -3, keepdims=True)
    # The hue in sixths of a turn, times the chroma.
    hue = mt.where(top == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = mt.where(top == red, green - blue, hue) / mt.where(chroma > 0, chroma, 1)
    phases = mt.tensor([[[5]], [[3]], [[1]]], dtype=values.dtype, device=img.device)
    place = (hue + 6 * float(hue_factor) + phases) % 6
    return convert_image_dtype(top - chroma * mt.clip(2 - abs(place - 2), 0, 1), img.dtype)


def _fractions(img: Tensor) -> Tensor:
    return img if img.dtype is mt.float64 else convert_image_dtype(img, mt.float32)


def adjust_gamma(img: Picture, gamma: float, gain: float = 1) -> Picture:
    """gain · x ** gamma, for values x from 0 to 1. A gamma above 1 darkens.

    >>> mt.vision.transforms.functional.adjust_gamma(mt.tensor([[0.5]]), 2).tolist()
    [[0.25]]
    """
    check_number("adjust_gamma", "gamma", gamma, 0)
    _channels("adjust_gamma", img)
    if isinstance(img, Image.Image):
        table = [int(255.999 * gain * (level / 255) ** gamma) for level in range(256)]
        return img.convert("RGB").point(table * 3).convert(img.mode)
    return convert_image_dtype(mt.clip(gain * _fractions(img) ** gamma, 0, 1), img.dtype)


def invert(img: Picture) -> Picture:
    """An image's negative.

    >>> mt.vision.transforms.functional.invert(mt.tensor([[0.25]])).tolist()
    [[0.75]]
    """
    _channels("invert", img)
    return ImageOps.invert(img) if isinstance(img, Image.Image) else white_of(img.dtype) - img


def posterize(img: Picture, bits: int) -> Picture:
    """An image of bytes, with only the highest `bits` of each kept.

    >>> mt.vision.transforms.functional.posterize(mt.tensor([[255]], dtype=mt.uint8), 2).tolist()
    [[192]]
    """
    check_number("posterize", "bits", bits, 0, 8)
    _channels("posterize", img)
    if isinstance(img, Image.Image):
        return ImageOps.posterize(img, bits)
    _check_bytes("posterize", img)
    return img & (256 - (256 >> bits))


def solarize(img: Picture, threshold: float) -> Picture:
    """An image with its values from `threshold` upwards inverted.

    >>> mt.vision.transforms.functional.solarize(mt.tensor([[0.25, 1.0]]), 0.5).tolist()
    [[0.25, 0.0]]
    """
    _channels("solarize", img)
    if isinstance(img, Image.Image):
        return ImageOps.solarize(img, threshold)  # type: ignore[arg-type]
    check_number("solarize", f"the threshold for {img.dtype}", threshold, 0, white_of(img.dtype))
    return mt.where(img >= threshold, invert(img), img)


def autocontrast(img: Picture) -> Picture:
    """An image with each channel stretched from black to white, unless it is flat.

    >>> mt.vision.transforms.functional.autocontrast(mt.tensor([[0.25, 0.5]])).tolist()
    [[0.0, 1.0]]
    """
    _channels("autocontrast", img)
    if isinstance(img, Image.Image):
        return ImageOps.autocontrast(img)
    values, white = as_floats(img), white_of(img.dtype)
    least = mt.min(values, (-2, -1), keepdims=True)
    span = mt.max(values, (-2, -1), keepdims=True) - least
    stretched = mt.where(span > 0, (values - least) * white / mt.where(span > 0, span, 1), values)
    return mt.clip(stretched, 0, white).astype(img.dtype, copy=False)


def equalize(img: Picture) -> Picture:
    """An image of bytes, with the levels of each channel spread so that all are about as common.

    >>> dim = mt.arange(1024).reshape(32, 32).astype(mt.uint8) // 128
    >>> mt.unique_values(mt.vision.transforms.functional.equalize(dim)).tolist()
    [0, 255]
    """
    _channels("equalize", img)
    if isinstance(img, Image.Image):
        return ImageOps.equalize(img)
    _check_bytes("equalize", img)
    planes = img.cpu().numpy().reshape(-1, *img.shape[-2:])
    spread = [np.asarray(ImageOps.equalize(Image.fromarray(plane))) for plane in planes]
    return mt.tensor(np.reshape(spread, img.shape), dtype=mt.uint8, device=img.device)


def gaussian_blur(img: Picture, kernel_size: Size, sigma: Range | None = None) -> Picture:
    """An image blurred, with its edges reflected. Sizes and deviations are one number, or (x, y).

    The sizes must be odd. By default a deviation is 0.15 · size + 0.35.

    >>> mt.vision.transforms.functional.gaussian_blur(mt.rand(3, 4, 4), 3).shape
    (3, 4, 4)
    """
    dimensions("gaussian_blur", img)
    wide, tall = as_kernel_size("gaussian_blur", kernel_size)
    sigma = [0.15 * wide + 0.35, 0.15 * tall + 0.35] if sigma is None else sigma
    sigmas = listed("gaussian_blur", "sigma", sigma, 1, 2)
    if not min(sigmas) > 0:
        raise ValueError(f"gaussian_blur: sigma must be positive, got {sigma}")
    if isinstance(img, Image.Image):
        return to_pil_image(gaussian_blur(pil_to_tensor(img), kernel_size, sigma), img.mode)
    values: Tensor = as_floats(pad(img, (wide // 2, tall // 2), padding_mode="reflect"))
    values = mt.reshape(values, (-1, 1, *values.shape[-2:]))
    for shape, deviation in ((1, wide), sigmas[0]), ((tall, 1), sigmas[-1]):
        bell = np.exp(-0.5 * ((np.arange(max(shape)) - max(shape) // 2) / deviation) ** 2)
        weights = (bell / bell.sum()).reshape(1, 1, *shape)
        values = F.conv2d(values, mt.tensor(weights, dtype=values.dtype, device=img.device))
    return rounded_like(mt.reshape(values, img.shape), img)


def as_kernel_size(owner: str, given: Size) -> tuple[int, int]:
    size = as_size(owner, given, "kernel_size")
    if not all(length % 2 for length in size):
        raise ValueError(f"{owner}: kernel_size must be odd, got {given}")
    return size
