"""Batches have the types that collation gives them. Each marked line must be reported."""

from collections.abc import Iterator
from typing import Any, NamedTuple, assert_type

from PIL import Image

import minitensor as mt
from minitensor import Tensor
from minitensor.data import (
    DataLoader,
    Dataset,
    IterableDataset,
    TensorDataset,
    default_collate,
    random_split,
)
from minitensor.vision import datasets, transforms


class Labelled(Dataset[tuple[Tensor, int]]):
    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return mt.zeros(2), index

    def __len__(self) -> int:
        return 4


class Lines(IterableDataset[str]):
    def __iter__(self) -> Iterator[str]:
        yield "a line"


class Pair(NamedTuple):
    source: Tensor
    target: Tensor


def longest(lines: list[str]) -> int:
    return max(map(len, lines))


def valid(a: Tensor, pairs: list[Pair], rows: list[dict[str, float]]) -> None:
    train, _ = random_split(TensorDataset(a, a), [0.8, 0.2])
    for x, y in DataLoader(train, batch_size=2, shuffle=True, drop_last=True):
        assert_type(x, Tensor)
        assert_type(y, Tensor)
    for _, labels in DataLoader(Labelled() + Labelled(), 2, num_workers=2):
        assert_type(labels, Tensor)
    assert_type(DataLoader(Labelled(), batch_size=None), DataLoader[tuple[Tensor, int]])
    assert_type(DataLoader([1, 2]), DataLoader[Tensor])
    assert_type(DataLoader(a), DataLoader[Tensor])
    assert_type(DataLoader(pairs), DataLoader[Pair])
    assert_type(DataLoader(rows), DataLoader[dict[str, Tensor]])
    assert_type(DataLoader(Lines(), 8, collate_fn=longest), DataLoader[int])
    assert_type(DataLoader(Lines(), 8), DataLoader[Any])
    assert_type(default_collate([(a, 1)]), tuple[Tensor, ...])
    assert_type(len(DataLoader(train).dataset), int)


class Scaled(TensorDataset):
    def __init__(self, x: Tensor, y: Tensor) -> None:
        super().__init__(x / 255, y)


def lengths(a: Tensor, columns: list[Tensor]) -> list[DataLoader[tuple[Tensor, ...]]]:
    pairs: DataLoader[tuple[Tensor, Tensor]] = DataLoader(TensorDataset(a, a.numpy()), 2)
    train, _ = random_split(TensorDataset(a, a, a), [0.8, 0.2])
    assert_type(DataLoader(train), DataLoader[tuple[Tensor, Tensor, Tensor]])
    assert_type(DataLoader(Labelled(), 2), DataLoader[tuple[Tensor, Tensor]])
    assert_type(DataLoader([(a, 1, 0.5)], 2), DataLoader[tuple[Tensor, Tensor, Tensor]])
    assert_type(TensorDataset(*columns)[0], tuple[Tensor, ...])
    assert_type(TensorDataset(a, a, a, a, a)[0], tuple[Tensor, ...])
    any_length: TensorDataset = TensorDataset(a, a)
    return [pairs, DataLoader(any_length), DataLoader(Scaled(a, a))]


def images(a: Tensor, picture: Image.Image) -> None:
    assert_type(datasets.MNIST("data")[0], tuple[Image.Image, int])
    assert_type(datasets.CIFAR100("data", transform=transforms.ToTensor())[0], tuple[Tensor, int])
    prepare = transforms.Compose[Tensor]([transforms.Resize(8), transforms.ToTensor()])
    for x, _ in DataLoader(datasets.ImageFolder("data", prepare), 2):
        assert_type(x, Tensor)
    assert_type(transforms.functional.hflip(picture), Image.Image)
    assert_type(transforms.Resize(8)(a), Tensor)
    assert_type(transforms.Resize(8)(picture), Image.Image)


def mistakes(a: Tensor) -> None:
    DataLoader(Labelled(), collate_fn=longest)  # mistake: it collates another kind of sample
    DataLoader(Labelled(), droplast=True)  # mistake: a misspelled option
    DataLoader(Labelled(), batch_size="2")  # mistake: a string for a size
    for _, labels in DataLoader(Labelled()):
        labels.bit_length()  # mistake: collation has made the integers a Tensor
    _, _, _ = next(iter(DataLoader(TensorDataset(a, a))))  # mistake: a batch has two members
    for _, _, _ in DataLoader(Labelled()):  # mistake: and so has this one
        pass
    for x, _ in DataLoader(TensorDataset(a, a)):
        x.view(-1)  # mistake: PyTorch's spelling
