"""A Function under `vmap`, a sample at a time, for when its code needs each sample's values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import minitensor as mt
from minitensor.core import modes, trees
from minitensor.core.batches import Level, levels_of
from minitensor.core.tensor import Tensor


def for_each_sample(name: str, function: Callable[[Any], Any], given: Any) -> Any:
    """`function(given)`, by a loop over the innermost level of the tensors in `given`."""
    items = trees.leaves(given)
    level = levels_of(*items)[-1]
    # A shared tensor too is taken apart if it requires grad, so that each sample's reaches it.
    batches = {
        i: level.stack(x)
        for i, x in enumerate(items)
        if isinstance(x, Tensor) and (x.requires_grad or level in levels_of(x))
    }
    found, others = [], [region for region in modes.regions.get() if region is not level]
    for k in range(level.size):
        own = [batches[i][k] if i in batches else x for i, x in enumerate(items)]
        text = f"vmap: {name} runs in a loop, sample {k + 1} of {level.size}"
        with modes.inside(*others), modes.remark(text):
            found.append(function(trees.rebuilt(given, own)))
    columns = zip(*map(trees.leaves, found), strict=True)
    return trees.rebuilt(found[0], [_joined(level, column) for column in columns])


def _joined(level: Level, column: tuple[Any, ...]) -> Any:
    return level.unstack(mt.stack(column)) if isinstance(column[0], Tensor) else column[0]
