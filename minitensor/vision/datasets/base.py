"""What the image datasets have in common."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeAlias

from typing_extensions import TypeVar

from minitensor.data.datasets import Dataset
from minitensor.vision.pillow import Image

Folder: TypeAlias = str | os.PathLike[str]

# What the two transforms return. With none, a sample is a Pillow image and the number of its class.
Input = TypeVar("Input", default=Image.Image)
Target = TypeVar("Target", default=int)


class VisionDataset(Dataset[tuple[Input, Target]]):
    """The base of datasets of images and labels, which are kept under the folder `root`.

    >>> mt.vision.datasets.VisionDataset("data", transform=mt.vision.transforms.ToTensor())
    VisionDataset(root='data', transform=ToTensor())
    """

    root: str
    transform: Callable[[Any], Input] | None
    target_transform: Callable[[int], Target] | None

    def __init__(
        self,
        root: Folder = "",
        *,
        transform: Callable[[Any], Input] | None = None,
        target_transform: Callable[[int], Target] | None = None,
    ) -> None:
        for name, given in ("transform", transform), ("target_transform", target_transform):
            if given is not None and not callable(given):
                raise TypeError(
                    f"{type(self).__name__}: {name} must be callable, got a "
                    f"{type(given).__name__}; join several with transforms.Compose"
                )
        self.root = os.path.expanduser(root)
        self.transform, self.target_transform = transform, target_transform

    def _sample(self, image: Any, target: Any) -> tuple[Input, Target]:
        return (
            image if self.transform is None else self.transform(image),
            target if self.target_transform is None else self.target_transform(target),
        )

    def __repr__(self) -> str:
        names = "root", "train", "transform", "target_transform"
        shown = [f"{x}={vars(self)[x]!r}" for x in names if vars(self).get(x) is not None]
        return f"{type(self).__name__}({', '.join(shown)})"


class Published(VisionDataset[Input, Target]):
    """A dataset with a training part and a test part, which can be downloaded."""

    train: bool

    def __init__(
        self,
        root: Folder,
        train: bool = True,
        transform: Callable[[Image.Image], Input] | None = None,
        target_transform: Callable[[int], Target] | None = None,
        download: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.train = train
        if download:
            self.download()
        self._load()

    def download(self) -> None:
        """Fetch the files that are missing."""
        raise NotImplementedError

    def _load(self) -> None:
        raise NotImplementedError

    def _missing(self, path: str) -> RuntimeError:
        return RuntimeError(
            f"{type(self).__name__}: {path!r} is not there; pass download=True to fetch it"
        )

    def _damaged(self, path: str, cause: object) -> RuntimeError:
        return RuntimeError(
            f"{type(self).__name__}: cannot read {path!r}: {cause}. Delete it, and pass "
            "download=True to fetch it again"
        )
