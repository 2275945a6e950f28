"""Datasets for the loader's tests. Workers that are not forked import them from here."""

import itertools
import os
import random
import time

import numpy as np

import minitensor as mt
from minitensor import data

MODULE_WIDE = np.random.default_rng(0)


class Computed(data.Dataset):
    def __init__(self, function, length=6):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


class Noisy(data.Dataset):
    """Its index, and a number from each kind of generator."""

    def __init__(self):
        self.ours, self.python = mt.Generator().manual_seed(0), random.Random(0)
        self.deep = {"inside": [np.random.Generator(np.random.Philox(0))]}
        self.legacy = np.random.RandomState(0)
        self.legacy.randn()  # it now holds back the second of a pair

    def __getitem__(self, index):
        draws = [
            *(mt.rand(1, generator=x, dtype=mt.float64).item() for x in (None, self.ours)),
            *(x.random() for x in (random, np.random, self.python, MODULE_WIDE)),
            self.deep["inside"][0].random(),
            self.legacy.randn(),
        ]
        return np.array([index, *draws])

    def __len__(self):
        return 6


def seed_everything(number):
    mt.manual_seed(number)
    random.seed(number)
    np.random.seed(number)
    data.get_worker_info().dataset.python = random.Random(0)


def corrupt_at_3(index):
    if index == 3:
        raise OSError("a corrupt image")
    return index


def stops_at_3(index):
    return next(iter([index] * (index != 3)))


def dies(index):
    os._exit(1)


def waits_for(path, index):
    while not path.exists():
        time.sleep(0.01)
    return index


def leaves_a_mark(folder, index):
    (folder / str(index)).touch()
    return np.zeros(1 << 20, np.uint8)  # more than a pipe holds


def whereabouts(index):
    info = data.get_worker_info()
    return index, os.getpid(), info.id, info.num_workers, info.seed, len(info.dataset)


class Stream(data.IterableDataset):
    """It knows nothing of workers."""

    def __init__(self, items=range(5), function=abs):
        self.items, self.function = items, function

    def __iter__(self):
        return map(self.function, self.items)


class Shared(Stream):
    """It takes its own share."""

    def __iter__(self):
        info = data.get_worker_info()
        return map(self.function, self.items[info.id :: info.num_workers] if info else self.items)


class SharedLate(Shared):
    def __iter__(self):
        yield from (100, 101)
        yield from super().__iter__()


class Shuffled(data.IterableDataset):
    """It counts on every worker making the same order."""

    def __init__(self):
        self.generator = random.Random(0)

    def __iter__(self):
        info, order = data.get_worker_info(), self.generator.sample(range(20), 20)
        for item in itertools.islice(order, info.id, None, info.num_workers):
            yield item, random.getrandbits(60)


def cut_up(number):
    info = data.get_worker_info()
    info.dataset.items = info.dataset.items[number :: info.num_workers]
