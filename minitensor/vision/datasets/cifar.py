"""CIFAR-10 and CIFAR-100. Their files are pickles, which are read as data and never run."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np

from minitensor.checkpoint import unpickling
from minitensor.checkpoint.unpickling import Shell
from minitensor.core.errors import CheckpointError
from minitensor.core.spec import Array
from minitensor.vision.datasets.base import Input, Published, Target
from minitensor.vision.datasets.downloading import fetch, unpack
from minitensor.vision.pillow import Image

# The names that a pickle of NumPy arrays uses, beside those of plain values.
_NAMES: dict[str, object] = {
    **unpickling.PLAIN,
    "numpy.ndarray": object(),
    "numpy._core.multiarray._reconstruct": lambda *_: Shell("array"),
    "numpy._core.numeric._frombuffer": lambda *given: Shell("array", *given),
}


class CIFAR10(Published[Input, Target]):
    """Krizhevsky's colour pictures of ten classes: 32 by 32, 50,000 and 10,000.

    The files are in `root/cifar-10-batches-py`, and `download` fetches them if any is missing.
    `data` has the images as a NumPy array of (N, 32, 32, 3), and `targets` their labels as a list.

    >>> mt.vision.datasets.CIFAR10.base_folder
    'cifar-10-batches-py'
    """

    base_folder: str = "cifar-10-batches-py"
    url: str = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
    filename: str = "cifar-10-python.tar.gz"
    tgz_md5: str = "c58f30108f718f92721af3b95e74349a"
    _train_files: Sequence[str] = [f"data_batch_{number}" for number in range(1, 6)]
    _test_file: str = "test_batch"
    _meta_file: str = "batches.meta"
    _keys: tuple[str, str] = "labels", "label_names"

    data: Array
    targets: list[int]
    classes: list[str]
    class_to_idx: dict[str, int]

    def _load(self) -> None:
        names = self._train_files if self.train else [self._test_file]
        batches = [self._read(name, self._batch) for name in names]
        self.data = np.concatenate([images for images, _ in batches]).transpose(0, 2, 3, 1)
        self.targets = [label for _, labels in batches for label in labels]
        self.classes = self._read(self._meta_file, lambda x: list(map(_text, x[self._keys[1]])))
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}

    def download(self) -> None:
        """Fetch, check and unpack the archive, unless all its files are there."""
        names = [*self._train_files, self._test_file, self._meta_file]
        wanted = {f"{self.base_folder}/{name}": self._path(name) for name in names}
        if all(map(os.path.isfile, wanted.values())):
            return
        fetch([self.url], packed := os.path.join(self.root, self.filename), self.tgz_md5)
        with tarfile.open(packed) as archive:
            for member in archive:  # no path is taken from the archive
                if member.name in wanted and (source := archive.extractfile(member)):
                    unpack(source, wanted[member.name])

    def __getitem__(self, index: SupportsIndex, /) -> tuple[Input, Target]:
        place = index.__index__()
        return self._sample(Image.fromarray(self.data[place]), self.targets[place])

    def __len__(self) -> int:
        return len(self.data)

    def _path(self, name: str) -> str:
        return os.path.join(self.root, self.base_folder, name)

    def _read(self, name: str, take: Callable[[Mapping[str, Any]], Any]) -> Any:
        if not os.path.isfile(path := self._path(name)):
            raise self._missing(path)
        try:
            with open(path, "rb") as file, unpickling.damage_reported():
                pickled = unpickling.unpickle(file, os.path.getsize(path), _NAMES)
                entries = unpickling.resolved(pickled, _array)
                return take({_text(key): value for key, value in entries.items()})
        except CheckpointError as error:
            raise self._damaged(path, error) from None

    def _batch(self, entries: Mapping[str, Any]) -> tuple[Array, list[int]]:
        images, labels = entries["data"], [int(label) for label in entries[self._keys[0]]]
        if images.dtype != np.uint8 or images.shape != (len(labels), 3 * 32 * 32):
            raise ValueError(f"{len(labels)} labels go with {images.dtype} {images.shape}")
        return images.reshape(-1, 3, 32, 32), labels


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode()


def _array(shell: Shell) -> Array:
    if shell.arguments:
        data, dtype, shape, order = shell.arguments
    else:
        _, shape, dtype, by_columns, data = shell.state
        order = "F" if by_columns else "C"
    values = np.frombuffer(unpickling.as_bytes(data), unpickling.numpy_dtype(dtype))
    return values.reshape(shape, order=order)


class CIFAR100(CIFAR10[Input, Target]):
    """As `CIFAR10`, with a hundred classes, in `root/cifar-100-python`.

    >>> mt.vision.datasets.CIFAR100.base_folder
    'cifar-100-python'
    """

    base_folder = "cifar-100-python"
    url = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
    filename = "cifar-100-python.tar.gz"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    _train_files, _test_file, _meta_file = ["train"], "test", "meta"
    _keys = "fine_labels", "fine_label_names"
