# Made from the source by tools/make_stubs.py.
"""Transforms that do the same to every image. Most are modules, and fit in `nn.Sequential`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias
from typing_extensions import TypeVar
from minitensor.core.dtypes import DTypeLike
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.vision.pillow import Image
from minitensor.vision.transforms.arguments import Fill, Interpolation, Picture, Size
from minitensor.vision.transforms.base import Crops, Settings, Transform
from minitensor.vision.transforms.framing import PaddingMode

Result = TypeVar("Result", default=Any)
Transforms: TypeAlias = Sequence[Callable[[Any], object]]

def check_transforms(owner: str, transforms: Transforms) -> None: ...

@dataclass(eq=False, repr=False)
class Compose(Settings, Generic[Result]):
    """Transforms, one after another.

    >>> T = mt.vision.transforms
    >>> T.Compose([T.ToPILImage(), T.Resize(2), T.ToTensor()])(mt.rand(3, 4, 6)).shape
    (3, 2, 3)
    """

    transforms: Transforms

    def __post_init__(self) -> None: ...
    def __call__(self, img: Any) -> Result: ...

@dataclass(eq=False, repr=False)
class Lambda(Settings, Generic[Result]):
    """A function as a transform. `Compose` takes plain functions too.

    >>> mt.vision.transforms.Lambda(mt.negative)(mt.ones(1)).tolist()
    [-1.0]
    """

    lambd: Callable[[Any], Result]

    def __post_init__(self) -> None: ...
    def __call__(self, img: object) -> Result: ...

class ToTensor(Settings):
    """A Pillow image, or an array of (H, W, C), as a tensor of (C, H, W). Bytes become 0 to 1.

    >>> from PIL import Image
    >>> mt.vision.transforms.ToTensor()(Image.new("L", (2, 1), 255)).tolist()
    [[[1.0, 1.0]]]
    """

    def __call__(self, pic: Image.Image | Array) -> Tensor: ...

class PILToTensor(Settings):
    """A Pillow image as a tensor of (C, H, W), with its values and dtype unchanged.

    >>> from PIL import Image
    >>> mt.vision.transforms.PILToTensor()(Image.new("L", (2, 1), 255)).tolist()
    [[[255, 255]]]
    """

    def __call__(self, pic: Image.Image) -> Tensor: ...

@dataclass(eq=False, repr=False)
class ToPILImage(Settings):
    """A tensor of (C, H, W), or an array of (H, W, C), as a Pillow image.

    >>> mt.vision.transforms.ToPILImage()(mt.zeros(1, 4, 6)).mode
    'L'
    """

    mode: str | None = ...

    def __call__(self, pic: Tensor | Array) -> Image.Image: ...

@dataclass(eq=False, repr=False)
class ConvertImageDtype(Settings, Module):
    """A tensor in another dtype, scaled so that white stays white.

    >>> mt.vision.transforms.ConvertImageDtype(mt.uint8)(mt.ones(1, 1)).tolist()
    [[255]]
    """

    dtype: DTypeLike

    def forward(self, image: Tensor) -> Tensor: ...

@dataclass(eq=False, repr=False)
class Normalize(Settings, Module):
    """(x - mean) / std, with one mean and deviation, or one of each for each channel.

    >>> mt.vision.transforms.Normalize([0.5], [0.5])(mt.zeros(1, 1, 1)).tolist()
    [[[-1.0]]]
    """

    mean: float | Sequence[float] | Tensor
    std: float | Sequence[float] | Tensor
    inplace: bool = ...

    def forward(self, tensor: Tensor) -> Tensor: ...

@dataclass(eq=False, repr=False)
class Resize(Transform):
    """An image at (height, width). One number is the shorter side, and `max_size` caps the longer.

    >>> mt.vision.transforms.Resize(2)(mt.zeros(3, 4, 6)).shape
    (3, 2, 3)
    """

    size: Size
    interpolation: Interpolation = ...
    max_size: int | None = ...
    antialias: bool | None = ...

    def __post_init__(self) -> None: ...
    def forward(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class Cropping(Transform):
    """A transform that is first given the (height, width) of its results, or a square's side."""

    size: Size

    def __post_init__(self) -> None: ...

class CenterCrop(Cropping):
    """The middle of an image, with zeros around it if it is too small.

    >>> mt.vision.transforms.CenterCrop(2)(mt.zeros(3, 4, 6)).shape
    (3, 2, 2)
    """

    def forward(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class FiveCrop(Crops):
    """The corners of an image, row by row, and then its middle.

    >>> len(mt.vision.transforms.FiveCrop(2)(mt.zeros(3, 4, 6)))
    5
    """

    size: Size

    def forward(self, img: Picture) -> tuple[Picture, ...]: ...

@dataclass(eq=False, repr=False)
class TenCrop(Crops):
    """The `FiveCrop` of an image, and that of its mirror image.

    >>> len(mt.vision.transforms.TenCrop(2)(mt.zeros(3, 4, 6)))
    10
    """

    size: Size
    vertical_flip: bool = ...

    def forward(self, img: Picture) -> tuple[Picture, ...]: ...

@dataclass(eq=False, repr=False)
class Pad(Transform):
    """An image with a border: of one width, (sides, top and bottom), or (left, top, right, bottom).

    >>> mt.vision.transforms.Pad((1, 2))(mt.zeros(3, 4, 4)).shape
    (3, 8, 6)
    """

    padding: Size
    fill: Fill = ...
    padding_mode: PaddingMode = ...

    def __post_init__(self) -> None: ...
    def forward(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class Grayscale(Transform):
    """An image's brightness, in 1 channel or in 3 equal ones.

    >>> mt.vision.transforms.Grayscale()(mt.zeros(3, 4, 4)).shape
    (1, 4, 4)
    """

    num_output_channels: int = ...

    def forward(self, img: Picture) -> Picture: ...
