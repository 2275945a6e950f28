# Made from the source by tools/make_stubs.py.
"""Embeddings."""

from typing import Literal, TypeAlias
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.embedding import Embedding

BagMode: TypeAlias = Literal["sum", "mean", "max"]

def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at some integer ids. Row `padding_idx` gets no gradient.

    With `max_norm`, the rows that are looked up are first scaled down to it, in place.

    >>> nn.functional.embedding(mt.tensor([2, 0]), mt.eye(3)).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """

@no_grad()
def _limit_norms(op: Embedding, table: Tensor, ids: Tensor, most: float, order: float) -> None: ...
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: BagMode = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The sum, mean or maximum of the rows of `weight` for each bag of ids; zeros for an empty one.

    A bag is a row of a matrix of ids, or the part of a vector that begins at one of `offsets`.
    `padding_idx` is in no bag. `per_sample_weights` scale the rows of a sum.

    >>> ids, offsets = mt.tensor([0, 1, 1, 2]), mt.tensor([0, 3])
    >>> nn.functional.embedding_bag(ids, mt.eye(3), offsets, mode="sum").tolist()
    [[1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]
    """

def _bags(ids: Tensor, offsets: Tensor | None, ends_too: bool) -> tuple[Tensor, int]:
    """The bag that each id is in, and the number of bags."""
