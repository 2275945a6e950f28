"""DistributedSampler: each rank's share of a dataset."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from typing import Any

import minitensor as mt
from minitensor.data.arguments import as_count
from minitensor.data.samplers import Sampler
from minitensor.distributed import startup
from minitensor.distributed.world import World
from minitensor.ops import random

_NAME = "DistributedSampler"


class DistributedSampler(Sampler[int]):
    """Every `num_replicas`-th index of an order that all ranks share.

    All get equally many: the order's start is repeated to make that so, or with `drop_last` its end
    is cut. The order depends on `seed` and `epoch` alone, and each pass adds one to `epoch`.

    >>> shares = [mt.distributed.DistributedSampler(range(5), 2, r, shuffle=False) for r in (0, 1)]
    >>> [list(share) for share in shares]
    [[0, 2, 4], [1, 3, 0]]
    """

    dataset: Sized
    num_replicas: int
    rank: int
    shuffle: bool
    seed: int
    drop_last: bool
    epoch: int

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if not isinstance(dataset, Sized):
            raise TypeError(f"{_NAME}: a {type(dataset).__name__} has no length to share out")
        count = startup.world_size() if num_replicas is None else num_replicas
        self.num_replicas = as_count(_NAME, "num_replicas", count)
        self.rank = as_count(_NAME, "rank", startup.rank() if rank is None else rank, 0)
        if self.rank >= count:
            raise ValueError(f"{_NAME}: rank must be from 0 to {count - 1}, got {self.rank}")
        self.dataset, self.shuffle, self.drop_last = dataset, shuffle, drop_last
        self.seed, self.epoch = as_count(_NAME, "seed", seed, 0), 0

    def set_epoch(self, epoch: int) -> None:
        """Say which pass comes next, as when resuming. Give every rank the same number."""
        self.epoch = as_count("set_epoch", "epoch", epoch, 0)

    def __iter__(self) -> Iterator[int]:
        size, epoch, meetings = len(self.dataset), self.epoch, World.meetings
        places = range(self.rank, len(self) * self.num_replicas, self.num_replicas)
        order: Any = range(size)
        if self.shuffle:
            generator = mt.Generator().manual_seed(self.seed + epoch)
            order = mt.randperm(size, device="cpu", generator=generator).numpy()
        counted = False
        for place in places:
            # In a job, one rank's look at a first batch must not put it an epoch ahead of the rest.
            # So there a pass counts only once the ranks have met during it, or at its end.
            if not counted and (
                random.rank is None or World.meetings > meetings or place == places[-1]
            ):
                counted = True
                self.epoch += self.epoch == epoch
            yield int(order[place % size])

    def __len__(self) -> int:
        each, left_over = divmod(len(self.dataset), self.num_replicas)
        return each + (left_over > 0 and not self.drop_last)
