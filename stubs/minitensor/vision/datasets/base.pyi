# Made from the source by tools/make_stubs.py.
"""What the image datasets have in common."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias
from typing_extensions import TypeVar
from minitensor.data.datasets import Dataset
from minitensor.vision.pillow import Image

Folder: TypeAlias = str | os.PathLike[str]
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
    ) -> None: ...
    def _sample(self, image: Any, target: Any) -> tuple[Input, Target]: ...
    def __repr__(self) -> str: ...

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
    ) -> None: ...
    def download(self) -> None:
        """Fetch the files that are missing."""

    def _load(self) -> None: ...
    def _missing(self, path: str) -> RuntimeError: ...
    def _damaged(self, path: str, cause: object) -> RuntimeError: ...
