"""Transforms that are applied only sometimes, or in a random order."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from minitensor.nn.module import Module
from minitensor.ops.random import reserve
from minitensor.vision.transforms import functional as F
from minitensor.vision.transforms.arguments import Picture, check_number, dimensions, listed
from minitensor.vision.transforms.base import Transform
from minitensor.vision.transforms.basic import Compose, Result, Transforms


def dice() -> random.Random:
    """A source for one image's choices. It depends only on the stream that `manual_seed` seeds."""
    return random.Random(reserve(1).item())


class Sometimes(Transform):
    """A transform that changes an image with the probability `p`."""

    p: float

    def __post_init__(self) -> None:
        check_number(type(self).__name__, "p", self.p, 0, 1)

    def forward(self, img: Picture) -> Picture:
        dimensions(type(self).__name__, img)
        return self._change(img) if dice().random() < self.p else img

    def _change(self, img: Picture) -> Picture:
        raise NotImplementedError


class RandomApply(Module, Generic[Result]):
    """With the probability `p`, all of some transforms in turn.

    >>> mt.vision.transforms.RandomApply([mt.negative], p=1)(mt.ones(1)).tolist()
    [-1.0]
    """

    p: float

    def __init__(self, transforms: Transforms, p: float = 0.5) -> None:
        check_number("RandomApply", "p", p, 0, 1)
        self._chain, self.p = Compose(transforms), p

    @property
    def transforms(self) -> Sequence[Callable[..., object]]:
        """What may be applied."""
        return self._chain.transforms

    def forward(self, img: Any) -> Result:
        result: Result = self._chain(img) if dice().random() < self.p else img
        return result

    def extra_repr(self) -> str:
        return f"transforms={self.transforms!r}, p={self.p}"


class RandomOrder(Compose[Result]):
    """All of some transforms, in a random order.

    >>> mt.vision.transforms.RandomOrder([mt.negative, mt.negative])(mt.ones(1)).tolist()
    [1.0]
    """

    def __call__(self, img: Any) -> Result:
        return Compose[Result](dice().sample(list(self.transforms), len(self.transforms)))(img)


@dataclass(eq=False, repr=False)
class RandomChoice(Compose[Result]):
    """One of some transforms, chosen evenly or in proportion to `p`.

    >>> mt.vision.transforms.RandomChoice([mt.exp, mt.negative], [0, 1])(mt.ones(1)).tolist()
    [-1.0]
    """

    p: Sequence[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        count = len(self.transforms)
        weights = [1] * count if self.p is None else listed("RandomChoice", "p", self.p, count)
        if not sum(weights) > 0 or min(weights) < 0:
            raise ValueError(f"RandomChoice: cannot choose among {count} transforms by p={self.p}")

    def __call__(self, img: Any) -> Result:
        return Compose[Result](dice().choices(self.transforms, self.p))(img)


@dataclass(eq=False, repr=False)
class RandomHorizontalFlip(Sometimes):
    """With the probability `p`, left and right are swapped.

    >>> mt.vision.transforms.RandomHorizontalFlip(p=1)(mt.tensor([[1, 2]])).tolist()
    [[2, 1]]
    """

    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.hflip(img)


@dataclass(eq=False, repr=False)
class RandomVerticalFlip(Sometimes):
    """With the probability `p`, top and bottom are swapped.

    >>> mt.vision.transforms.RandomVerticalFlip(p=1)(mt.tensor([[1], [2]])).tolist()
    [[2], [1]]
    """

    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.vflip(img)


@dataclass(eq=False, repr=False)
class RandomGrayscale(Sometimes):
    """With the probability `p`, an image turns grey, and keeps its number of channels.

    >>> mt.vision.transforms.RandomGrayscale(p=1)(mt.tensor([[[9]], [[0]], [[0]]])).tolist()
    [[[2]], [[2]], [[2]]]
    """

    p: float = 0.1

    def _change(self, img: Picture) -> Picture:
        return F.rgb_to_grayscale(img, F.get_image_num_channels(img))


@dataclass(eq=False, repr=False)
class RandomInvert(Sometimes):
    """With the probability `p`, an image becomes its negative.

    >>> mt.vision.transforms.RandomInvert(p=1)(mt.tensor([[0.25]])).tolist()
    [[0.75]]
    """

    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.invert(img)


@dataclass(eq=False, repr=False)
class RandomPosterize(Sometimes):
    """With the probability `p`, each byte keeps only its highest `bits`.

    >>> mt.vision.transforms.RandomPosterize(2, p=1)(mt.tensor([[255]], dtype=mt.uint8)).tolist()
    [[192]]
    """

    bits: int
    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.posterize(img, self.bits)


@dataclass(eq=False, repr=False)
class RandomSolarize(Sometimes):
    """With the probability `p`, values from `threshold` upwards are inverted.

    >>> mt.vision.transforms.RandomSolarize(0.5, p=1)(mt.tensor([[0.25, 1.0]])).tolist()
    [[0.25, 0.0]]
    """

    threshold: float
    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.solarize(img, self.threshold)


@dataclass(eq=False, repr=False)
class RandomAdjustSharpness(Sometimes):
    """With the probability `p`, an image is sharpened, or for a factor below 1 blurred.

    >>> blur = mt.vision.transforms.RandomAdjustSharpness(0, p=1)
    >>> blur(13 * mt.eye(3, dtype=mt.uint8))[1].tolist()
    [0, 7, 0]
    """

    sharpness_factor: float
    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.adjust_sharpness(img, self.sharpness_factor)


@dataclass(eq=False, repr=False)
class RandomAutocontrast(Sometimes):
    """With the probability `p`, each channel is stretched from black to white.

    >>> mt.vision.transforms.RandomAutocontrast(p=1)(mt.tensor([[0.25, 0.5]])).tolist()
    [[0.0, 1.0]]
    """

    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.autocontrast(img)


@dataclass(eq=False, repr=False)
class RandomEqualize(Sometimes):
    """With the probability `p`, the levels of each channel of bytes are spread evenly.

    >>> mt.vision.transforms.RandomEqualize(p=1)(mt.eye(300, dtype=mt.uint8))[0, :2].tolist()
    [255, 0]
    """

    p: float = 0.5

    def _change(self, img: Picture) -> Picture:
        return F.equalize(img)
