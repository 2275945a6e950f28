"""Batches of sequences that differ in length: padded to the longest, or packed with no gaps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.shapes import Shape, as_int, as_ints
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import check_choice, constant, reported_as
from minitensor.nn.functional.padding import filler

__all__ = [
    "PackedSequence",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Fields):
    """Sequences with no padding, which a recurrent layer stops at the end of each.

    `data` has the first step of each sequence, longest first, then the second steps, and so on.
    `batch_sizes`, which stays on the CPU, counts the sequences at each step. The indices lead from
    the batch's order to the sorted one and back, or are None if it was sorted.

    >>> packed = nn.utils.rnn.pack_sequence([mt.tensor([1, 2, 3]), mt.tensor([4, 5])])
    >>> packed.data.tolist(), packed.batch_sizes.tolist()
    ([1, 4, 2, 5, 3], [2, 2, 1])
    """

    __slots__ = ()

    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Tensor,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if unsorted_indices is None and sorted_indices is not None:
            unsorted_indices = mt.argsort(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(
        self,
        target: DTypeLike | DeviceLike | None = None,
        /,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Self:
        """The sequences with another dtype, or on another device."""
        data = self.data.to(target, dtype, device=device)
        orders = [None if order is None else order.to(data.device) for order in self[2:]]
        return type(self)(data, self.batch_sizes, *orders)

    def cpu(self) -> Self:
        """The same as `to("cpu")`."""
        return self.to("cpu")

    def cuda(self) -> Self:
        """The same as `to("cuda")`."""
        return self.to("cuda")


def step_sizes(name: str, packed: PackedSequence) -> Shape:
    """How many sequences there are at each step."""
    if not isinstance(packed, PackedSequence):
        raise TypeError(f"{name}: expected a PackedSequence, got {type(packed).__name__}")
    sizes = _integers(name, "batch_sizes", packed.batch_sizes)
    falls = sizes and sizes[-1] > 0 and sizes == tuple(sorted(sizes, reverse=True))
    if not falls or (sum(sizes),) != packed.data.shape[:1]:
        raise ShapeError(
            f"{name}: batch_sizes must be positive, never rise, and add up to the rows of data of "
            f"{packed.data.shape}; got {sizes!s:.100}"
        )
    return sizes


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Pack a batch of (steps, N, ...), leaving out what lies beyond each sequence's length.

    The longest must come first, unless `enforce_sorted` is off.

    >>> padded = mt.tensor([[4, 5, 0], [1, 2, 3]])
    >>> nn.utils.rnn.pack_padded_sequence(padded, [2, 3], True, enforce_sorted=False).data.tolist()
    [1, 4, 2, 5, 3]
    """
    name = "pack_padded_sequence"
    x, counts = _with_lengths(name, input, lengths, batch_first, least=1)
    if not counts.size:
        raise ShapeError(f"{name}: the batch in {input.shape} is empty")
    order = np.argsort(-counts, stable=True)
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise ValueError(
            f"{name}: the lengths {counts.tolist()!s:.100} are not in descending order; pass "
            "enforce_sorted=False"
        )
    live = np.arange(counts.max())[:, None] < counts[order]
    steps, ranks = np.nonzero(live)
    data = x[constant(steps.copy(), x.device), constant(order[ranks], x.device)]
    orders = [] if enforce_sorted else [constant(o, x.device) for o in (order, np.argsort(order))]
    return PackedSequence(data, mt.tensor(live.sum(1).tolist()), *orders)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The inverse of `pack_padded_sequence`: the padded batch in its first order, and the lengths.

    >>> packed = nn.utils.rnn.pack_sequence([mt.tensor([1, 2, 3]), mt.tensor([4, 5])])
    >>> [x.tolist() for x in nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)]
    [[[1, 2, 3], [4, 5, 0]], [3, 2]]
    """
    name = "pad_packed_sequence"
    sizes, (data, _, _, back) = step_sizes(name, sequence), sequence
    steps = len(sizes) if total_length is None else as_int(name, total_length)
    if steps < len(sizes):
        raise ValueError(f"{name}: total_length {steps} is below the longest, {len(sizes)}")
    live = np.arange(sizes[0]) < np.pad(sizes, (0, steps - len(sizes)))[:, None]
    # Every gap reads one more row, which holds the padding.
    rows = constant(np.where(live, live.cumsum().reshape(live.shape) - 1, len(data)), data.device)
    lengths = mt.tensor(live.sum(0).tolist())
    if back is not None:
        rows, lengths = mt.take(rows, back, 1), mt.take(lengths, back.cpu())
    gap = filler(name, data, padding_value).broadcast_to((1, *data.shape[1:]))
    return mt.take(mt.concat([data, gap]), rows.T if batch_first else rows, 0), lengths


def pad_sequence(
    sequences: Sequence[Tensor] | Tensor,
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: Literal["right", "left"] = "right",
) -> Tensor:
    """Sequences of (steps, ...) as one batch of (longest, N, ...), or with N first.

    >>> nn.utils.rnn.pad_sequence([mt.tensor([1, 2, 3]), mt.tensor([4])], batch_first=True).tolist()
    [[1, 2, 3], [4, 0, 0]]
    """
    name = "pad_sequence"
    check_choice(name, "padding_side", padding_side, "right", "left")
    given = [as_tensor(name, x) for x in sequences]
    if not given or any(not x.ndim or x.shape[1:] != given[0].shape[1:] for x in given):
        shapes = list(dict.fromkeys(x.shape for x in given))
        raise ShapeError(
            f"{name}: expected tensors that differ only along their first axis, got {shapes!s:.100}"
        )
    longest, rest = max(map(len, given)), given[0].shape[1:]
    gap = filler(name, given[0], padding_value).broadcast_to((longest, *rest))
    order = 1 if padding_side == "right" else -1
    parts = [part for x in given for part in (x, gap[len(x) :])[::order]]
    padded = mt.concat(parts).reshape(len(given), longest, *rest)
    return padded if batch_first else padded.transpose(0, 1).contiguous()


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """A copy of each sequence of a padded batch, cut to its length.

    >>> padded = mt.tensor([[1, 2], [3, 0]])
    >>> [x.tolist() for x in nn.utils.rnn.unpad_sequence(padded, [2, 1], batch_first=True)]
    [[1, 2], [3]]
    """
    x, counts = _with_lengths("unpad_sequence", padded_sequences, lengths, batch_first, least=0)
    return [x[:count, i].clone() for i, count in enumerate(counts.tolist())]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of tensors of (steps, ...); see `pack_padded_sequence`.

    >>> nn.utils.rnn.pack_sequence([mt.ones(3, 8), mt.ones(1, 8)]).data.shape
    (4, 8)
    """
    with reported_as("pack_sequence"):
        padded = pad_sequence(sequences, batch_first=True)
        return pack_padded_sequence(padded, [len(x) for x in sequences], True, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The inverse of `pack_sequence`.

    >>> packed = nn.utils.rnn.pack_sequence([mt.tensor([1, 2]), mt.tensor([3])])
    >>> [x.tolist() for x in nn.utils.rnn.unpack_sequence(packed)]
    [[1, 2], [3]]
    """
    with reported_as("unpack_sequence"):
        return unpad_sequence(*pad_packed_sequence(packed_sequences))


def _integers(name: str, role: str, given: Tensor | Sequence[int]) -> Shape:
    if not isinstance(given, Tensor):
        return as_ints(name, given)
    if given.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: {role} must be integers, not {given.dtype}; use to(mt.int64)")
    if given.ndim != 1:
        raise ShapeError(f"{name}: {role} must be a vector, not of shape {given.shape}")
    return tuple(given.tolist())


def _with_lengths(
    name: str, padded: Tensor, lengths: Tensor | Sequence[int], batch_first: bool, least: int
) -> tuple[Tensor, Array]:
    """The batch with its steps first, and the checked lengths."""
    x, counts = as_tensor(name, padded), _integers(name, "lengths", lengths)
    if x.ndim < 2 or x.shape[0 if batch_first else 1] != len(counts):
        raise ShapeError(
            f"{name}: {len(counts)} lengths do not suit a shape {x.shape} with {batch_first=}"
        )
    x = x.transpose(0, 1) if batch_first else x
    for count in counts:
        if not least <= count <= len(x):
            raise ValueError(f"{name}: a length must be from {least} to {len(x)}, got {count}")
    return x, np.array(counts, np.int64)
