# Made from the source by tools/make_stubs.py.
"""Transforms that are applied only sometimes, or in a random order."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic
from minitensor.nn.module import Module
from minitensor.vision.transforms.arguments import Picture
from minitensor.vision.transforms.base import Transform
from minitensor.vision.transforms.basic import Compose, Result, Transforms

def dice() -> random.Random:
    """A source for one image's choices. It depends only on the stream that `manual_seed` seeds."""

class Sometimes(Transform):
    """A transform that changes an image with the probability `p`."""

    p: float

    def __post_init__(self) -> None: ...
    def forward(self, img: Picture) -> Picture: ...
    def _change(self, img: Picture) -> Picture: ...

class RandomApply(Module, Generic[Result]):
    """With the probability `p`, all of some transforms in turn.

    >>> mt.vision.transforms.RandomApply([mt.negative], p=1)(mt.ones(1)).tolist()
    [-1.0]
    """

    p: float

    def __init__(self, transforms: Transforms, p: float = 0.5) -> None: ...
    @property
    def transforms(self) -> Sequence[Callable[..., object]]:
        """What may be applied."""

    def forward(self, img: Any) -> Result: ...
    def extra_repr(self) -> str: ...

class RandomOrder(Compose[Result]):
    """All of some transforms, in a random order.

    >>> mt.vision.transforms.RandomOrder([mt.negative, mt.negative])(mt.ones(1)).tolist()
    [1.0]
    """

    def __call__(self, img: Any) -> Result: ...

@dataclass(eq=False, repr=False)
class RandomChoice(Compose[Result]):
    """One of some transforms, chosen evenly or in proportion to `p`.

    >>> mt.vision.transforms.RandomChoice([mt.exp, mt.negative], [0, 1])(mt.ones(1)).tolist()
    [-1.0]
    """

    p: Sequence[float] | None = ...

    def __post_init__(self) -> None: ...
    def __call__(self, img: Any) -> Result: ...

@dataclass(eq=False, repr=False)
class RandomHorizontalFlip(Sometimes):
    """With the probability `p`, left and right are swapped.

    >>> mt.vision.transforms.RandomHorizontalFlip(p=1)(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomVerticalFlip(Sometimes):
    """With the probability `p`, top and bottom are swapped.

    >>> mt.vision.transforms.RandomVerticalFlip(p=1)(mt.tensor([[1], [2]])).tolist()
    [[2], [1]]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomGrayscale(Sometimes):
    """With the probability `p`, an image turns grey, and keeps its number of channels.

    >>> mt.vision.transforms.RandomGrayscale(p=1)(mt.tensor([[[9]], [[0]], [[0]]])).tolist()
    [[[2]], [[2]], [[2]]]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomInvert(Sometimes):
    """With the probability `p`, an image becomes its negative.

    >>> mt.vision.transforms.RandomInvert(p=1)(mt.tensor([[0.25]])).tolist()
    [[0.75]]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomPosterize(Sometimes):
    """With the probability `p`, each byte keeps only its highest `bits`.

    >>> mt.vision.transforms.RandomPosterize(2, p=1)(mt.tensor([[255]], dtype=mt.uint8)).tolist()
    [[192]]
    """

    bits: int
    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomSolarize(Sometimes):
    """With the probability `p`, values from `threshold` upwards are inverted.

    >>> mt.vision.transforms.RandomSolarize(0.5, p=1)(mt.tensor([[0.25, 1.0]])).tolist()
    [[0.25, 0.0]]
    """

    threshold: float
    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomAdjustSharpness(Sometimes):
    """With the probability `p`, an image is sharpened, or for a factor below 1 blurred.

    >>> blur = mt.vision.transforms.RandomAdjustSharpness(0, p=1)
    >>> blur(13 * mt.eye(3, dtype=mt.uint8))[1].tolist()
    [0, 7, 0]
    """

    sharpness_factor: float
    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomAutocontrast(Sometimes):
    """With the probability `p`, each channel is stretched from black to white.

    >>> mt.vision.transforms.RandomAutocontrast(p=1)(mt.tensor([[0.25, 0.5]])).tolist()
    [[0.0, 1.0]]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...

@dataclass(eq=False, repr=False)
class RandomEqualize(Sometimes):
    """With the probability `p`, the levels of each channel of bytes are spread evenly.

    >>> mt.vision.transforms.RandomEqualize(p=1)(mt.eye(300, dtype=mt.uint8))[0, :2].tolist()
    [255, 0]
    """

    p: float = ...

    def _change(self, img: Picture) -> Picture: ...
