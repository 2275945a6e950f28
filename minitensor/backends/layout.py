"""Views of a call's arrays in the form that a kernel takes, with as few axes as may be."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Region, size_of


class Loop(NamedTuple):
    """One level of a loop nest: its length, and each array's step along it."""

    length: int
    steps: tuple[int, ...]


def loops_over(shape: Sequence[int], *strides: Sequence[int]) -> list[Loop]:
    """A loop for each axis."""
    return [Loop(length, tuple(s[axis] for s in strides)) for axis, length in enumerate(shape)]


def merged(loops: Iterable[Loop]) -> list[Loop]:
    """The same walk in as few loops as may be: none of length 1, and neighbours joined."""
    result: list[Loop] = []
    for loop in loops:
        if loop.length == 1:
            continue
        if result and result[-1].steps == tuple(loop.length * step for step in loop.steps):
            loop = Loop(loop.length * result.pop().length, loop.steps)
        result.append(loop)
    return result


def pop_inner(loops: list[Loop], arrays: int) -> Loop:
    """Take off the innermost loop, or make up one of length 1."""
    return loops.pop() if loops else Loop(1, (0,) * arrays)


def padded(loops: Sequence[Loop], arrays: int, least: int = 1) -> list[Loop]:
    """The loops, brought up to 1, 2, 4, 8... so that few compiles serve all shapes."""
    rank = max(least, 1 << max(len(loops) - 1, 0).bit_length())
    return [Loop(1, (0,) * arrays)] * (rank - len(loops)) + list(loops)


def walked(x: Region, loops: Sequence[Loop], array: int) -> Region:
    """One of the arrays, with an axis for each loop. Kernels index it by way of `unravel`."""
    return x.view([loop.length for loop in loops], [loop.steps[array] for loop in loops])


def permuted(x: Region, *axes: int) -> Region:
    return x.view([x.shape[axis] for axis in axes], [x.steps[axis] for axis in axes])


def transposed(x: Region) -> Region:
    """`x.mT`."""
    return permuted(x, *range(len(x.shape) - 2), -1, -2)


def sliced(x: Region, axis: int, places: range) -> Region:
    shape, steps = list(x.shape), list(x.steps)
    shape[axis], steps[axis] = len(places), places.step * steps[axis]
    start = x.offset + places.start * x.steps[axis] * size_of(x.element)
    return x._replace(offset=start).view(shape, steps)


def batched(batch: Sequence[int], least: int, *matrices: Region) -> list[Region]:
    """Stacks of matrices, broadcast over one batch. Its axes are merged, and padded to `least`."""
    stacks = [x.broadcast_to((*batch, *x.shape[-2:])) for x in matrices]
    loops = merged(loops_over(batch, *[x.steps for x in stacks]))
    loops = padded(loops, len(stacks), least)
    walks = [walked(x, loops, k) for k, x in enumerate(stacks)]
    pairs = zip(walks, stacks, strict=True)
    return [x.view(walk.shape + x.shape[-2:], walk.steps + x.steps[-2:]) for walk, x in pairs]


def even_part(length: int, most: int, multiple: int = 1) -> int:
    """The size of the fewest, nearly equal, parts of about `most` at most that cover `length`."""
    return max(1, parts(length, max(1, parts(length, most)) * multiple)) * multiple


def odd_lines(length: int) -> int:
    """Room for a row in an odd number of sixteens, so that rows fall on different cache sets."""
    return (parts(length, 16) | 1) * 16
