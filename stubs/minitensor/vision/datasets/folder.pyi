# Made from the source by tools/make_stubs.py.
"""Datasets with a folder for each class."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex
from minitensor.vision.datasets.base import Folder, Input, Target, VisionDataset
from minitensor.vision.pillow import Image

IMG_EXTENSIONS: tuple[str, ...] = ...

def default_loader(path: Folder) -> Image.Image:
    """An image file in RGB of 8 bits, turned upright if the camera noted that it is not."""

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
    ) -> None: ...
    def find_classes(self, directory: Folder) -> tuple[list[str], dict[str, int]]:
        """The names of the classes, and the label of each. Override this to choose others."""

    def __getitem__(self, index: SupportsIndex, /) -> tuple[Input, Target]: ...
    def __len__(self) -> int: ...

def _hidden(name: str) -> bool:
    """What notebooks, macOS and version control leave behind, such as `._cat.jpg`."""

def _files(top: str) -> Iterator[str]: ...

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
    ) -> None: ...
