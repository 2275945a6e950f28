"""The rarer ways to cut a tensor up, rearrange it, or replace a part of it."""

from __future__ import annotations

import itertools
from typing import Any

import minitensor as mt
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import as_axes, as_axis
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import lengths
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.tables import (
    Function,
    functions,
    in_place_method,
    method,
    methods,
    renamed,
)


def _along(x: Tensor, dim: int, key: Any) -> Tensor:
    return x[(slice(None),) * as_axis("dim", dim, x.ndim) + (key,)]


@method
def tensor_split(
    input: Tensor,
    indices_or_sections: Any = None,
    dim: int = 0,
    *,
    sections: Any = None,
    indices: Any = None,
) -> tuple[Tensor, ...]:
    """So many parts, of which the first may be one longer; or the parts between some places."""
    given = [x for x in (indices_or_sections, sections, indices) if x is not None]
    if len(given) != 1:
        raise TypeError("tensor_split: give either the number of parts or the places to cut")
    cuts: Any = given[0].tolist() if isinstance(given[0], Tensor) else given[0]
    if not isinstance(cuts, list | tuple):
        if cuts < 1:
            raise RuntimeError(f"tensor_split: there must be at least one part, not {cuts}")
        length, longer = divmod(input.shape[dim], cuts)
        cuts = [i * length + min(i, longer) for i in range(1, cuts)]
    bounds = itertools.pairwise([0, *cuts, None])
    return tuple([_along(input, dim, slice(start, stop)) for start, stop in bounds])


def _even_split(name: str, dim: int, fewest: int) -> Function:
    def _split(input: Tensor, sections: Any) -> Any:
        if input.ndim < fewest:
            raise ShapeError(f"{name}: shape {input.shape} has fewer than {fewest} axes")
        axis = min(dim, input.ndim - 1)
        if isinstance(sections, int) and sections > 0 and input.shape[axis] % sections:
            raise ShapeError(
                f"{name}: a length of {input.shape[axis]} has no {sections} equal parts"
            )
        return tensor_split(input, sections, axis)

    return _split


@method
def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    """A copy that is turned `k` times, from the first of two axes towards the second."""
    first, second = as_axes("rot90", dims, input.ndim)
    flipped = mt.flip(input, [(), (second,), (first, second), (first,)][k % 4])
    return (mt.transpose(flipped, first, second) if k % 2 else flipped).clone()


def _with_part(input: Tensor, src: Tensor, part_of: Function) -> Tensor:
    result = input.clone()
    part = part_of(result)
    if part.shape != src.shape:
        raise ShapeError(f"src has shape {src.shape}, and the part that it replaces {part.shape}")
    part.copy_(src)
    return result


@in_place_method
def put(input: Any, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """With `source` written, or added, at some places of the flattened tensor."""
    write: Function = mt.index_add if accumulate else mt.index_copy
    flat, index, source = [mt.reshape(x, -1) for x in (input, index, source)]
    return mt.reshape(write(flat, 0, index, source), input.shape)


@method
def nonzero_static(input: Any, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero`, cut or filled to so many rows."""
    found = input.nonzero()[:size]
    result = mt.full((size, input.ndim), fill_value, dtype=mt.int64, device=input.device)
    result[: len(found)] = found
    return result


def _sum_to_size(self: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    shape = lengths("sum_to_size", sizes, size)
    if mt.broadcast_shapes(shape, self.shape) != self.shape:
        raise ShapeError(f"sum_to_size: {shape} does not broadcast to {self.shape}")
    padded = (1,) * (self.ndim - len(shape)) + shape
    return mt.reshape(mt.sum(self, tuple([i for i, n in enumerate(padded) if n == 1])), shape)


add_member(Tensor, "sum_to_size", _sum_to_size)
methods(
    {
        "hsplit": _even_split("hsplit", 1, 1),
        "vsplit": _even_split("vsplit", 0, 2),
        "dsplit": _even_split("dsplit", 2, 3),
        "unsafe_split": lambda input, split_size, dim=0: mt.split(input, split_size, dim),
        "unsafe_chunk": lambda input, chunks, dim=0: mt.chunk(input, chunks, dim),
        "select_scatter": lambda input, src, dim, index: _with_part(
            input, src, lambda x: x.select(dim, index)
        ),
        "slice_scatter": lambda input, src, dim=0, start=None, end=None, step=1: _with_part(
            input, src, lambda x: _along(x, dim, slice(start, end, step))
        ),
        "diagonal_scatter": lambda input, src, offset=0, dim1=0, dim2=1: _with_part(
            input, src, lambda x: x.diagonal(offset, dim1, dim2)
        ),
    }
)
functions(
    {
        "cartesian_prod": mt.cartesian_prod,
        "combinations": renamed(mt.combinations),
        "constant_pad_nd": lambda input, pad, value=0: mt.nn.functional.pad(
            input, pad, value=value
        ),
        "fill": lambda input, value: input.clone().fill_(value),
        "unravel_index": renamed(mt.unravel_index),
    }
)
