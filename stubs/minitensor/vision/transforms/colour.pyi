# Made from the source by tools/make_stubs.py.
"""Changes of tone and colour, and blurring. A tensor has 1 or 3 channels, on a scale to white."""

from minitensor.core.tensor import Tensor
from minitensor.vision.transforms.arguments import Picture, Range, Size

def _channels(owner: str, img: object) -> int: ...
def _check_factor(owner: str, img: object, factor: float) -> int: ...
def _check_bytes(owner: str, img: Tensor) -> None: ...
def _blend(img: Tensor, other: Tensor | float, factor: float) -> Tensor:
    """`other` at a factor of 0, the image at 1, and further from `other` beyond."""

def _grey(img: Tensor) -> Tensor: ...
def rgb_to_grayscale(img: Picture, num_output_channels: int = 1) -> Picture:
    """An image's brightness, by the weights of ITU-R 601, in 1 channel or in 3 equal ones.

    >>> mt.vision.transforms.functional.rgb_to_grayscale(mt.zeros(3, 4, 4)).shape
    (1, 4, 4)
    """

def adjust_brightness(img: Picture, brightness_factor: float) -> Picture:
    """An image that is black at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_brightness(mt.tensor([[0.25, 0.75]]), 2).tolist()
    [[0.5, 1.0]]
    """

def adjust_contrast(img: Picture, contrast_factor: float) -> Picture:
    """An image that is its mean grey at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_contrast(mt.tensor([[0.25, 0.75]]), 2).tolist()
    [[0.0, 1.0]]
    """

def adjust_saturation(img: Picture, saturation_factor: float) -> Picture:
    """An image that is grey at a factor of 0, and unchanged at 1.

    >>> mt.vision.transforms.functional.adjust_saturation(mt.rand(3, 4, 4), 0.5).shape
    (3, 4, 4)
    """

def adjust_sharpness(img: Picture, sharpness_factor: float) -> Picture:
    """An image that is blurred at a factor of 0, and unchanged at 1. Its border is kept.

    >>> mt.vision.transforms.functional.adjust_sharpness(mt.rand(3, 4, 4), 2).shape
    (3, 4, 4)
    """

def adjust_hue(img: Picture, hue_factor: float) -> Picture:
    """An image with its colours moved round the colour wheel, by -0.5 to 0.5 of a turn.

    >>> red = mt.tensor([1.0, 0.0, 0.0]).reshape(3, 1, 1)
    >>> mt.vision.transforms.functional.adjust_hue(red, 0.5).reshape(3).tolist()
    [0.0, 1.0, 1.0]
    """

def _fractions(img: Tensor) -> Tensor: ...
def adjust_gamma(img: Picture, gamma: float, gain: float = 1) -> Picture:
    """gain · x ** gamma, for values x from 0 to 1. A gamma above 1 darkens.

    >>> mt.vision.transforms.functional.adjust_gamma(mt.tensor([[0.5]]), 2).tolist()
    [[0.25]]
    """

def invert(img: Picture) -> Picture:
    """An image's negative.

    >>> mt.vision.transforms.functional.invert(mt.tensor([[0.25]])).tolist()
    [[0.75]]
    """

def posterize(img: Picture, bits: int) -> Picture:
    """An image of bytes, with only the highest `bits` of each kept.

    >>> mt.vision.transforms.functional.posterize(mt.tensor([[255]], dtype=mt.uint8), 2).tolist()
    [[192]]
    """

def solarize(img: Picture, threshold: float) -> Picture:
    """An image with its values from `threshold` upwards inverted.

    >>> mt.vision.transforms.functional.solarize(mt.tensor([[0.25, 1.0]]), 0.5).tolist()
    [[0.25, 0.0]]
    """

def autocontrast(img: Picture) -> Picture:
    """An image with each channel stretched from black to white, unless it is flat.

    >>> mt.vision.transforms.functional.autocontrast(mt.tensor([[0.25, 0.5]])).tolist()
    [[0.0, 1.0]]
    """

def equalize(img: Picture) -> Picture:
    """An image of bytes, with the levels of each channel spread so that all are about as common.

    >>> dim = mt.arange(1024).reshape(32, 32).astype(mt.uint8) // 128
    >>> mt.unique_values(mt.vision.transforms.functional.equalize(dim)).tolist()
    [0, 255]
    """

def gaussian_blur(img: Picture, kernel_size: Size, sigma: Range | None = None) -> Picture:
    """An image blurred, with its edges reflected. Sizes and deviations are one number, or (x, y).

    The sizes must be odd. By default a deviation is 0.15 · size + 0.35.

    >>> mt.vision.transforms.functional.gaussian_blur(mt.rand(3, 4, 4), 3).shape
    (3, 4, 4)
    """

def as_kernel_size(owner: str, given: Size) -> tuple[int, int]: ...
