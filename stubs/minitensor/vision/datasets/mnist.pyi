# Made from the source by tools/make_stubs.py.
"""MNIST, and the datasets that have its format."""

from collections.abc import Sequence
from typing import SupportsIndex
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.vision.datasets.base import Input, Published, Target

def _resources(*checksums: str) -> list[tuple[str, str]]: ...

class MNIST(Published[Input, Target]):
    """The handwritten digits of LeCun, Cortes and Burges: 28 by 28, grey, 60,000 and 10,000.

    The files are in `root/MNIST/raw`, and `download` fetches any that is missing. `data` has the
    images as uint8, and `targets` their labels.

    >>> mt.vision.datasets.MNIST.classes[7]
    '7 - seven'
    """

    mirrors: Sequence[str] = ...
    resources: Sequence[tuple[str, str]] = ...
    classes: Sequence[str] = ...
    data: Tensor
    targets: Tensor

    def _load(self) -> None: ...
    @property
    def raw_folder(self) -> str:
        """Where the files are."""

    @property
    def class_to_idx(self) -> dict[str, int]:
        """The label of each class."""

    def download(self) -> None:
        """Fetch, check and unpack the files that are missing."""

    def __getitem__(self, index: SupportsIndex, /) -> tuple[Input, Target]: ...
    def __len__(self) -> int: ...
    def _read(self, path: str, axes: int) -> Array:
        """An IDX file of bytes: a signature, the length of each axis, and the values."""

class FashionMNIST(MNIST[Input, Target]):
    """Zalando's pictures of ten kinds of clothing, as `MNIST`, in `root/FashionMNIST/raw`.

    >>> mt.vision.datasets.FashionMNIST.classes[9]
    'Ankle boot'
    """

class KMNIST(MNIST[Input, Target]):
    """Ten cursive Japanese characters, from Kuzushiji-MNIST, as `MNIST`, in `root/KMNIST/raw`.

    >>> mt.vision.datasets.KMNIST.classes[3]
    'tsu'
    """
