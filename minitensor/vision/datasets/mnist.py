"""MNIST, and the datasets that have its format."""

from __future__ import annotations

import gzip
import math
import os
import zlib
from collections.abc import Sequence
from typing import SupportsIndex

import numpy as np

import minitensor as mt
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.vision.datasets.base import Input, Published, Target
from minitensor.vision.datasets.downloading import fetch, unpack
from minitensor.vision.pillow import Image


def _resources(*checksums: str) -> list[tuple[str, str]]:
    kinds = "images-idx3", "labels-idx1"
    names = [f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in kinds]
    return list(zip(names, checksums, strict=True))


class MNIST(Published[Input, Target]):
    """The handwritten digits of LeCun, Cortes and Burges: 28 by 28, grey, 60,000 and 10,000.

    The files are in `root/MNIST/raw`, and `download` fetches any that is missing. `data` has the
    images as uint8, and `targets` their labels.

    >>> mt.vision.datasets.MNIST.classes[7]
    '7 - seven'
    """

    mirrors: Sequence[str] = [
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "http://yann.lecun.com/exdb/mnist/",
    ]
    resources: Sequence[tuple[str, str]] = _resources(
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    )
    classes: Sequence[str] = [
        f"{digit} - {name}"
        for digit, name in enumerate("zero one two three four five six seven eight nine".split())  # noqa: SIM905
    ]

    data: Tensor
    targets: Tensor

    def _load(self) -> None:
        start = os.path.join(self.raw_folder, "train" if self.train else "t10k")
        images = self._read(f"{start}-images-idx3-ubyte", 3)
        labels = self._read(name := f"{start}-labels-idx1-ubyte", 1)
        if len(images) != len(labels):
            raise self._damaged(name, f"it has {len(labels)} labels for {len(images)} images")
        self.data, self.targets = mt.tensor(images), mt.tensor(labels, dtype=mt.int64)

    @property
    def raw_folder(self) -> str:
        """Where the files are."""
        return os.path.join(self.root, type(self).__name__, "raw")

    @property
    def class_to_idx(self) -> dict[str, int]:
        """The label of each class."""
        return {name: label for label, name in enumerate(self.classes)}

    def download(self) -> None:
        """Fetch, check and unpack the files that are missing."""
        for name, md5 in self.resources:
            packed = os.path.join(self.raw_folder, name)
            if not os.path.isfile(plain := packed.removesuffix(".gz")):
                fetch([mirror + name for mirror in self.mirrors], packed, md5)
                with gzip.open(packed) as source:
                    unpack(source, plain)  # type: ignore[arg-type]

    def __getitem__(self, index: SupportsIndex, /) -> tuple[Input, Target]:
        place = index.__index__()
        image = Image.fromarray(np.array(self.data[place].numpy()))
        return self._sample(image, int(self.targets[place]))

    def __len__(self) -> int:
        return len(self.data)

    def _read(self, path: str, axes: int) -> Array:
        """An IDX file of bytes: a signature, the length of each axis, and the values."""
        packed = not os.path.isfile(path)
        if packed and not os.path.isfile(path + ".gz"):
            raise self._missing(path)
        with open(path := path + ".gz" * packed, "rb") as file:
            data = file.read()
        try:
            data = gzip.decompress(data) if packed else data
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self._damaged(path, error) from None
        start = 4 + 4 * axes
        if data[:4] != bytes([0, 0, 8, axes]):
            raise self._damaged(path, f"it starts with {data[:16]!r}, not as an IDX file does")
        shape = [int.from_bytes(data[at : at + 4]) for at in range(4, start, 4)]
        if len(data) != (expected := start + math.prod(shape)):
            raise self._damaged(path, f"it describes {expected:,} bytes, but has {len(data):,}")
        return np.frombuffer(data, np.uint8, offset=start).reshape(shape)


class FashionMNIST(MNIST[Input, Target]):
    """Zalando's pictures of ten kinds of clothing, as `MNIST`, in `root/FashionMNIST/raw`.

    >>> mt.vision.datasets.FashionMNIST.classes[9]
    'Ankle boot'
    """

    mirrors = ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"]
    resources = _resources(
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    )
    classes = [
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ]


class KMNIST(MNIST[Input, Target]):
    """Ten cursive Japanese characters, from Kuzushiji-MNIST, as `MNIST`, in `root/KMNIST/raw`.

    >>> mt.vision.datasets.KMNIST.classes[3]
    'tsu'
    """

    mirrors = ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"]
    resources = _resources(
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    )
    classes = ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"]
