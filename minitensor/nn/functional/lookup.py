"""Embeddings."""

from __future__ import annotations

from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import as_int
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import check_choice, reported_as
from minitensor.ops.bags import BagSum
from minitensor.ops.checks import require
from minitensor.ops.embedding import Embedding, EmbeddingGrad
from minitensor.ops.families import cast, widened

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
    ids, table = as_tensor("embedding", input), as_tensor("embedding", weight)
    if sparse:
        raise ValueError("embedding: there are no sparse gradients; leave sparse=False")
    if ids._spec.dtype not in dtypes.INTEGER:
        raise DTypeError(f"embedding: ids must be integers, not {ids.dtype}; use astype(mt.int64)")
    if table.ndim != 2:
        raise ShapeError(f"embedding: the weight must be (rows, features), got {table.shape}")
    rows = table.shape[0]
    if padding_idx is not None and not -rows <= as_int("embedding", padding_idx) < rows:
        raise IndexError(f"embedding: padding_idx {padding_idx} is out of range for {rows} rows")
    op = Embedding(rows, -1 if padding_idx is None else int(padding_idx) % rows)
    ids = cast(ids, dtypes.int64)
    if max_norm is not None:
        _limit_norms(op, table, ids, max_norm, norm_type)
    if scale_grad_by_freq:
        uses = apply(EmbeddingGrad(rows, -1), mt.ones(*ids.shape, 1, device=table.device), ids)
        found = apply(op, table, ids)
        # The same values, but with only a share of their gradient.
        return cast(found.detach() + (found - found.detach()) / mt.take(uses, ids, 0), found.dtype)
    return apply(op, table, ids)


@no_grad()
def _limit_norms(op: Embedding, table: Tensor, ids: Tensor, most: float, order: float) -> None:
    found = apply(op, table, ids)
    norms = mt.linalg.vector_norm(found, axis=-1, keepdims=True, ord=order)
    table[ids] = mt.where(norms > most, found * (most / (norms + 1e-7)), found)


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
    name = "embedding_bag"
    check_choice(name, "mode", mode, "sum", "mean", "max")
    ids, table = as_tensor(name, input), as_tensor(name, weight)
    bags, count = _bags(ids, offsets, include_last_offset)
    shares = None if per_sample_weights is None else as_tensor(name, per_sample_weights)
    if shares is not None and mode != "sum":
        raise ValueError(f"{name}: per_sample_weights are for mode 'sum', not {mode!r}")
    if shares is not None and shares.shape != ids.shape:
        raise ShapeError(f"{name}: the ids are {ids.shape} but their weights {shares.shape}")
    ids, bags = ids.flatten(), bags.to(table.device)
    # On the CPU, large sums are made with no copy of each row. One column serves to check the ids.
    is_direct = (
        mode != "max" and max_norm is None and not scale_grad_by_freq and table.device is CPU
        and table.dtype in dtypes.WIDE_REAL and table.ndim == 2
        and ids.size * table.shape[1] >= 2**16
    )  # fmt: skip
    with reported_as(name):
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        rows, dtype = widened(
            embedding(ids, table.detach()[:, :1] if is_direct else table, *options)
        )
    shares = None if shares is None else cast(shares, rows.dtype).flatten()
    if padding_idx is not None:  # into one more bag, which is thrown away
        bags = mt.where(ids.to(table.device) == padding_idx % len(table), count, bags)
    add_up = EmbeddingGrad(count + 1, -1)
    if is_direct:
        shares = mt.ones(len(ids), dtype=dtype) if shares is None else shares
        out = apply(BagSum(count + 1), table, shares, ids.to(CPU, dtypes.int64), bags)
    elif mode == "max":
        zeros = mt.zeros(count + 1, table.shape[1], dtype=rows.dtype, device=rows.device)
        out = mt.index_reduce(zeros, 0, bags, rows, "amax", include_self=False)
    else:
        out = apply(add_up, rows if shares is None else rows * shares[:, None], bags)
    if mode == "mean":
        ones = mt.ones(len(ids), 1, dtype=rows.dtype, device=rows.device)
        out = out / mt.maximum(apply(add_up, ones, bags), 1)
    return cast(out[:count], dtype)


def _bags(ids: Tensor, offsets: Tensor | None, ends_too: bool) -> tuple[Tensor, int]:
    """The bag that each id is in, and the number of bags."""
    name, places = "embedding_bag", mt.arange(ids.size, device=ids.device)
    if ids.ndim == 2 and offsets is None:
        return places // max(ids.shape[1], 1), len(ids)
    starts = None if offsets is None else as_tensor(name, offsets)
    if ids.ndim != 1 or starts is None or starts.ndim != 1 or len(starts) < ends_too:
        raise ShapeError(
            f"{name}: give a matrix of ids, or a vector of them and a vector of offsets; got ids "
            f"of {ids.shape} and offsets of {starts if starts is None else starts.shape}"
        )
    if starts.dtype not in dtypes.INTEGER:
        raise DTypeError(f"{name}: offsets must be integers, not {starts.dtype}")
    starts = starts.to(ids.device, dtypes.int64)
    rule = f"{name}: offsets must begin at 0, and rise to at most {len(ids)}"
    require(starts[:1] == 0, starts[:1], rule)
    require((starts[1:] >= starts[:-1]) & (starts[1:] <= len(ids)), starts[1:], rule)
    return mt.searchsorted(starts[1:], places, side="right"), len(starts) - ends_too
