"""Views of a call's arrays, which put their axes in the order that a kernel's signature has."""

from __future__ import annotations

from collections.abc import Sequence

from minitensor.backends import layout
from minitensor.machinery.signatures import Region, size_of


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
    loops = layout.merged(layout.loops_over(batch, *[x.steps for x in stacks]))
    loops = layout.padded(loops, len(stacks), least)
    walks = [layout.walked(x, loops, k) for k, x in enumerate(stacks)]
    pairs = zip(walks, stacks, strict=True)
    return [x.view(walk.shape + x.shape[-2:], walk.steps + x.steps[-2:]) for walk, x in pairs]
