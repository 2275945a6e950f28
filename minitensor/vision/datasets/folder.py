"""Datasets with a folder for each class."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np

from minitensor.vision.datasets.base import Folder, Input, Target, VisionDataset
from minitensor.vision.pillow import Image, ImageOps

IMG_EXTENSIONS: tuple[str, ...] = (
    *(".jpg", ".jpeg", ".png", ".ppm", ".bmp"),
    *(".pgm", ".tif", ".tiff", ".webp"),
)


def default_loader(path: Folder) -> Image.Image:
    """An image file in RGB of 8 bits, turned upright if the camera noted that it is not."""
    with open(path, "rb") as file:
        try:
            image: Image.Image = Image.open(file)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
                # Pillow would make all but the darkest of the 65,536 levels white.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if "transparency" in image.info:
                image = image.convert("RGBA")
            return image.convert("RGB")
        except (OSError, SyntaxError, ValueError) as error:  # few of these name the file
            raise OSError(f"cannot read the image {os.fspath(path)!r}: {error}") from error


class DatasetFolder(VisionDataset[Input, Target]):
    """The files under `root/CLASS/`, each read by `loader`. Classes are numbered in sorted order.

    A file counts if it has one of the `extensions`, or else if `is_valid_file` says so of its path.
    Hidden files and folders are passed over. A class with no files needs `allow_empty`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as root:
    ...     pathlib.Path(root, "spam").mkdir()
    ...     _ = pathlib.Path(root, "spam", "1.txt").write_text("Buy now")
    ...     mt.vision.datasets.DatasetFolder(root, lambda x: pathlib.Path(x).read_text(), ".txt")[0]
    ('Buy now', 0)
    """

    loader: Callable[[str], Any]
    extensions: str | Sequence[str] | None
    classes: list[str]
    class_to_idx: dict[str, int]
    samples: list[tuple[str, int]]
    targets: list[int]

    def __init__(
        self,
        root: Folder,
        loader: Callable[[str], Any],
        extensions: str | Sequence[str] | None = None,
        transform: Callable[[Any], Input] | None = None,
        target_transform: Callable[[int], Target] | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        owner = type(self).__name__
        if (extensions is None) == (is_valid_file is None):
            raise ValueError(f"{owner}: give either extensions or is_valid_file")
        given = [extensions] if isinstance(extensions, str) else extensions or ()
        endings = tuple(ending.lower() for ending in given)
        counts = is_valid_file or (lambda path: path.lower().endswith(endings))
        self.loader, self.extensions = loader, extensions
        self.classes, self.class_to_idx = self.find_classes(self.root)
        found = {
            name: list(filter(counts, _files(os.path.join(self.root, name))))
            for name in sorted(self.class_to_idx)
        }
        if not allow_empty and (empty := [name for name in found if not found[name]]):
            kind = f"that ends in one of {endings}" if endings else "that is_valid_file accepts"
            raise FileNotFoundError(
                f"{owner}: the classes {empty!r:.200} in {self.root!r} have no file {kind}; remove "
                "their folders, or pass allow_empty=True"
            )
        self.samples = [(path, self.class_to_idx[name]) for name in found for path in found[name]]
        self.targets = [target for _, target in self.samples]

    def find_classes(self, directory: Folder) -> tuple[list[str], dict[str, int]]:
        """The names of the classes, and the label of each. Override this to choose others."""
        with os.scandir(directory) as entries:
            names = sorted(x.name for x in entries if x.is_dir() and not _hidden(x.name))
        if not names:
            raise FileNotFoundError(
                f"{type(self).__name__}: {os.fspath(directory)!r} has no folders; put the files of "
                "each class in a folder of their own inside it"
            )
        return names, {name: label for label, name in enumerate(names)}

    def __getitem__(self, index: SupportsIndex, /) -> tuple[Input, Target]:
        path, target = self.samples[index]
        return self._sample(self.loader(path), target)

    def __len__(self) -> int:
        return len(self.samples)


def _hidden(name: str) -> bool:
    """What notebooks, macOS and version control leave behind, such as `._cat.jpg`."""
    return name.startswith(".") or name == "__MACOSX"


def _files(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:  # a folder that cannot be listed must not just be left out
        if not isinstance(error, FileNotFoundError):
            raise error

    listed = {}
    for folder, inside, names in os.walk(top, onerror=refuse, followlinks=True):
        here = os.path.realpath(folder) + os.sep
        inside[:] = [  # a link to a folder above would give the same files again and again
            name
            for name in inside
            if not _hidden(name) and not here.startswith(os.path.realpath(here + name) + os.sep)
        ]
        listed[folder] = sorted(name for name in names if not _hidden(name))
    return (os.path.join(folder, name) for folder in sorted(listed) for name in listed[folder])


class ImageFolder(DatasetFolder[Input, Target]):
    """The images under `root/CLASS/`, in RGB. Classes are numbered in sorted order.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as root:
    ...     pathlib.Path(root, "cats").mkdir()
    ...     mt.vision.save_image(mt.rand(3, 4, 6), pathlib.Path(root, "cats", "1.png"))
    ...     image, label = mt.vision.datasets.ImageFolder(root)[0]
    >>> image.size, label
    ((6, 4), 0)
    """

    imgs: list[tuple[str, int]]

    def __init__(
        self,
        root: Folder,
        transform: Callable[[Any], Input] | None = None,
        target_transform: Callable[[int], Target] | None = None,
        loader: Callable[[str], Any] = default_loader,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = IMG_EXTENSIONS if is_valid_file is None else None
        super().__init__(
            root, loader, extensions, transform, target_transform, is_valid_file, allow_empty
        )
        self.imgs = self.samples
