# Made from the source by tools/make_stubs.py.
"""Random crops, turns and other changes of place. `get_params` draws what `forward` would use."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.vision.pillow import Image
from minitensor.vision.transforms.arguments import Fill, Interpolation, Picture, Range, Size
from minitensor.vision.transforms.base import Settings, Transform
from minitensor.vision.transforms.basic import Cropping
from minitensor.vision.transforms.chance import Sometimes
from minitensor.vision.transforms.framing import PaddingMode

@dataclass(eq=False, repr=False)
class RandomCrop(Cropping):
    """A rectangle from anywhere in an image, which is first given any `padding`, as by `Pad`.

    With `pad_if_needed`, an image that is still too small is padded until it fits.

    >>> mt.vision.transforms.RandomCrop(32, padding=4)(mt.zeros(3, 32, 32)).shape
    (3, 32, 32)
    """

    padding: Size | None = ...
    pad_if_needed: bool = ...
    fill: Fill = ...
    padding_mode: PaddingMode = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(img: Tensor | Image.Image, output_size: Size) -> tuple[int, int, int, int]:
        """The top, left, height and width, for `functional.crop`."""

    def forward(self, img: Picture) -> Picture: ...

def _check_shapes(owner: str, scale: Range, ratio: Range) -> None: ...
def _rectangles(
    source: random.Random, area: int, scale: Sequence[float], ratio: Sequence[float]
) -> Iterator[tuple[int, int]]:
    """Ten tries at two sides, the first being `ratio` times the second."""

@dataclass(eq=False, repr=False)
class RandomResizedCrop(Cropping):
    """A random rectangle, resized. `scale` bounds its share of the area, `ratio` its width/height.

    >>> mt.vision.transforms.RandomResizedCrop(4)(mt.zeros(3, 9, 9)).shape
    (3, 4, 4)
    """

    scale: Sequence[float] = ...
    ratio: Sequence[float] = ...
    interpolation: Interpolation = ...
    antialias: bool | None = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(
        img: Tensor | Image.Image, scale: Sequence[float], ratio: Sequence[float]
    ) -> tuple[int, int, int, int]:
        """The top, left, height and width. If ten tries do not fit, the largest in the middle."""

    def forward(self, img: Picture) -> Picture: ...

def _angles(owner: str, name: str, given: Range, *lengths: int) -> list[float]:
    """The ends of one or more ranges, where one number d stands for (-d, d)."""

@dataclass(eq=False, repr=False)
class RandomRotation(Transform):
    """A turn by up to `degrees` either way, or by an angle from that range.

    >>> mt.vision.transforms.RandomRotation((180, 180))(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """

    degrees: Range
    interpolation: Interpolation = ...
    expand: bool = ...
    center: Sequence[float] | None = ...
    fill: Fill = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(degrees: Range) -> float:
        """An angle, for `functional.rotate`."""

    def forward(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomAffine(Transform):
    """A random turn, move, scaling and shear.

    `translate` is the largest move, as fractions of the width and the height. `shear` is a range of
    degrees along x, which a range along y may follow.

    >>> mt.vision.transforms.RandomAffine(10, (0.1, 0.1), (0.9, 1.1))(mt.rand(3, 4, 4)).shape
    (3, 4, 4)
    """

    degrees: Range
    translate: Sequence[float] | None = ...
    scale: Sequence[float] | None = ...
    shear: Range | None = ...
    interpolation: Interpolation = ...
    fill: Fill = ...
    center: Sequence[float] | None = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(
        degrees: Range,
        translate: Sequence[float] | None,
        scale_ranges: Sequence[float] | None,
        shears: Range | None,
        img_size: Sequence[int],
    ) -> tuple[float, tuple[int, int], float, tuple[float, float]]:
        """The angle, move, scale and shear, for `functional.affine` at a size (width, height)."""

    def forward(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomPerspective(Sometimes):
    """With the probability `p`, each corner moves up to `distortion_scale` of the way inwards.

    >>> mt.vision.transforms.RandomPerspective(p=1)(mt.rand(3, 8, 8)).shape
    (3, 8, 8)
    """

    distortion_scale: float = ...
    p: float = ...
    interpolation: Interpolation = ...
    fill: Fill = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(
        width: int, height: int, distortion_scale: float
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The corners, clockwise from the top left, and where they go."""

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomErasing(Settings, Module):
    """With the probability `p`, a rectangle of a tensor gets `value`, or normal noise for "random".

    `scale` bounds its share of the area, and `ratio` its height/width.

    >>> bool(mt.vision.transforms.RandomErasing(p=1)(mt.ones(3, 9, 9)).all())
    False
    """

    p: float = ...
    scale: Sequence[float] = ...
    ratio: Sequence[float] = ...
    value: Range | Literal["random"] = ...
    inplace: bool = ...

    def __post_init__(self) -> None: ...
    @staticmethod
    def get_params(
        img: Tensor, scale: Sequence[float], ratio: Sequence[float], value: Fill = None
    ) -> tuple[int, int, int, int, Tensor]:
        """The arguments of `functional.erase`. If ten tries do not fit, they change nothing."""

    def forward(self, img: Tensor) -> Tensor: ...
