"""Noisy pictures of bars, and loaders of them."""

import numpy as np

import minitensor as mt
from minitensor.data import DataLoader, Dataset, random_split

Batch = tuple[mt.Tensor, mt.Tensor]


class Bars(Dataset[tuple[mt.Tensor, int]]):
    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        self.labels = rng.integers(0, 2, count)
        self.images = rng.normal(0, 0.3, (count, 1, 8, 8)).astype(np.float32)
        self.images[self.labels == 0, :, 3, :] += 1
        self.images[self.labels == 1, :, :, 3] += 1

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[mt.Tensor, int]:
        return mt.tensor(self.images[index]), int(self.labels[index])


def loaders(count: int, batch_size: int) -> tuple[DataLoader[Batch], DataLoader[Batch]]:
    train, valid = random_split(Bars(count), [0.75, 0.25], mt.Generator().manual_seed(1))
    return DataLoader(train, batch_size, shuffle=True), DataLoader(valid, batch_size)
