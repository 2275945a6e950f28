# Made from the source by tools/make_stubs.py.
"""DistributedSampler: each rank's share of a dataset."""

from collections.abc import Iterator, Sized
from minitensor.data.samplers import Sampler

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
    ) -> None: ...
    def set_epoch(self, epoch: int) -> None:
        """Say which pass comes next, as when resuming. Give every rank the same number."""

    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...
