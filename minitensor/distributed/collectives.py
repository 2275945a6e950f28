"""Operations that all ranks call together. Tensors travel in flat buckets in the host's memory."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias, TypeVar, get_args

import numpy as np

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import check_writable
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import DTypeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.shapes import as_int
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque
from minitensor.distributed.startup import current
from minitensor.distributed.world import World

_T = TypeVar("_T", bound=Tensor)
Reduction: TypeAlias = Literal["sum", "mean", "min", "max"]

BUCKET_BYTES: int = 25 << 20

_SUITS: dict[Kind, tuple[str, ...]] = {
    Kind.BOOL: ("min", "max"),
    Kind.INTEGER: ("sum", "min", "max"),
    Kind.REAL: ("sum", "mean", "min", "max"),
    Kind.COMPLEX: ("sum", "mean"),
}


def barrier() -> None:
    """Wait until every rank has called this."""
    if (world := current()).size > 1:
        opaque("distributed.barrier")
        with world.meeting("barrier"):
            pass


def all_reduce(tensor: _T, op: Reduction = "sum") -> _T:
    """Overwrite a tensor with its sum, mean, min or max over the ranks, and return it.

    No gradient flows through this.

    >>> correct = mt.tensor(41)
    >>> mt.distributed.all_reduce(correct).item()  # there is only one rank here
    41
    """
    _check("all_reduce", tensor)
    if op not in get_args(Reduction):
        raise ValueError(f"all_reduce: op must be one of {get_args(Reduction)}, got {op!r}")
    if op not in _SUITS[tensor.dtype._kind]:
        raise DTypeError(f"all_reduce: a {tensor.dtype} tensor has no {op}; cast it with astype")
    if (world := current()).size > 1:
        opaque("distributed.all_reduce")
        with world.meeting(f"all_reduce ({op}) of {describe(tensor)}"), no_grad():
            for _, values in reduced(world, [tensor], op):
                tensor.copy_(values)
    return tensor


def broadcast(tensor: _T, src: int = 0) -> _T:
    """Overwrite a tensor with the one that the rank `src` gives, and return it."""
    _check("broadcast", tensor)
    world, src = current(), as_int("broadcast", src)
    if not 0 <= src < world.size:
        raise ValueError(f"broadcast: src must be a rank from 0 to {world.size - 1}, got {src}")
    if world.size > 1:
        opaque("distributed.broadcast")
        with world.meeting(f"broadcast from rank {src} of {describe(tensor)}"):
            copy_from(world, src, [tensor])
    return tensor


def _check(name: str, tensor: object) -> None:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name}: expected a Tensor to write to, got {type(tensor).__name__}")
    check_writable(name, tensor)


def describe(x: Tensor) -> str:
    """What must be the same on every rank. Devices and strides may differ."""
    return f"{x.dtype} {x.shape}"


def reduced(
    world: World, tensors: Sequence[Tensor], op: Reduction, limit: int = BUCKET_BYTES
) -> Iterator[tuple[int, Tensor]]:
    """Each tensor's index and its reduction over the ranks, on the host and perhaps widened."""
    for dtype, indices in _buckets(tensors, limit):
        wide = _travels_as(dtype)
        flat, pieces = _packed([tensors[i] for i in indices], wide)
        flat = flat.view(flat.real.dtype)
        if op == "mean":
            flat /= world.size  # first, so that the sum cannot overflow
        if op in ("min", "max") and wide in dtypes.FLOATING:  # MPI may drop a NaN
            lost = np.isnan(flat).view(np.uint8)
            world.reduce(lost, "max")
            flat[lost > 0] = np.nan
        world.reduce(flat, "sum" if op == "mean" else op)
        for index, piece in zip(indices, pieces, strict=True):
            yield index, mt.asarray(piece.astype(dtype._numpy) if wide is dtypes.int64 else piece)


def copy_from(world: World, src: int, tensors: Sequence[Tensor], limit: int = BUCKET_BYTES) -> None:
    """Give tensors the values of the rank `src`.

    Those that have them already are not written to, so a graph that saved one stays valid.
    """
    for dtype, indices in _buckets(tensors, limit):
        bucket = [tensors[i] for i in indices]
        flat, pieces = _packed(bucket, dtype)
        before = flat.view(np.uint8).copy()
        world.broadcast(flat.view(np.uint8), src)
        changed = _split(before != flat.view(np.uint8), [piece.nbytes for piece in pieces])
        with no_grad():
            for x, piece, differences in zip(bucket, pieces, changed, strict=True):
                if differences.any():
                    x.copy_(mt.asarray(piece))


def _travels_as(dtype: DType) -> DType:
    """MPI has no half precision and no order on bools, and its small integers may saturate."""
    if dtype in dtypes.FLOATING:
        return dtypes.compute_dtype(dtype)
    return dtype if dtype is dtypes.uint64 else dtypes.int64


def _buckets(tensors: Sequence[Tensor], limit: int) -> list[tuple[DType, list[int]]]:
    """The tensors' indices, in groups of one dtype and, unless alone, of `limit` bytes at most."""
    buckets: list[tuple[DType, list[int]]] = []
    filling: dict[DType, tuple[list[int], int]] = {}
    for index, x in enumerate(tensors):
        indices, filled = filling.get(x.dtype, ([], 0))
        size = x.size * x.dtype.itemsize
        if not indices or filled + size > limit:
            indices, filled = [], 0
            buckets.append((x.dtype, indices))
        indices.append(index)
        filling[x.dtype] = indices, filled + size
    return buckets


def _packed(tensors: Sequence[Tensor], dtype: DType) -> tuple[Array, list[Array]]:
    """The tensors' values end to end, and a view of each one's place in its own shape."""
    sizes = [x.size for x in tensors]
    flat = mt.empty(sum(sizes), dtype=dtype, device="cpu")._data
    pieces = [piece.reshape(x.shape) for piece, x in zip(_split(flat, sizes), tensors, strict=True)]
    for piece, x in zip(pieces, tensors, strict=True):
        piece[...] = x._on_host()
    return flat, pieces


def _split(flat: Array, sizes: list[int]) -> list[Array]:
    return [flat[a:b] for a, b in itertools.pairwise(itertools.accumulate(sizes, initial=0))]
