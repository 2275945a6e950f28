# Made from the source by tools/make_stubs.py.
"""Batches of sequences that differ in length: padded to the longest, or packed with no gaps."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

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
    ) -> Self: ...
    def to(
        self,
        target: DTypeLike | DeviceLike | None = None,
        /,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Self:
        """The sequences with another dtype, or on another device."""

    def cpu(self) -> Self:
        """The same as `to("cpu")`."""

    def cuda(self) -> Self:
        """The same as `to("cuda")`."""

def step_sizes(name: str, packed: PackedSequence) -> Shape:
    """How many sequences there are at each step."""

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

def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """A copy of each sequence of a padded batch, cut to its length.

    >>> padded = mt.tensor([[1, 2], [3, 0]])
    >>> [x.tolist() for x in nn.utils.rnn.unpad_sequence(padded, [2, 1], batch_first=True)]
    [[1, 2], [3]]
    """

def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of tensors of (steps, ...); see `pack_padded_sequence`.

    >>> nn.utils.rnn.pack_sequence([mt.ones(3, 8), mt.ones(1, 8)]).data.shape
    (4, 8)
    """

def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The inverse of `pack_sequence`.

    >>> packed = nn.utils.rnn.pack_sequence([mt.tensor([1, 2]), mt.tensor([3])])
    >>> [x.tolist() for x in nn.utils.rnn.unpack_sequence(packed)]
    [[1, 2], [3]]
    """

def _integers(name: str, role: str, given: Tensor | Sequence[int]) -> Shape: ...
def _with_lengths(
    name: str, padded: Tensor, lengths: Tensor | Sequence[int], batch_first: bool, least: int
) -> tuple[Tensor, Array]:
    """The batch with its steps first, and the checked lengths."""
