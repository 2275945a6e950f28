"""Models as they are published: a folder, whose tensors may be in several files with an index."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable
from typing import Any

from minitensor.checkpoint import layout
from minitensor.core.errors import CheckpointError
from minitensor.core.loading import first_use
from minitensor.core.tensor import Tensor

# What to look for in a folder, best first.
_MODELS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "*.safetensors.index.json",
    "*.safetensors",
    "*.bin.index.json",
    "*model.bin",
    "*.index.json",
)


def model_in(folder: str) -> str:
    """The path of the file or the index that holds a folder's model."""
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    for pattern in _MODELS:
        found = fnmatch.filter(names, pattern)
        if not found:
            continue
        if any(re.search(r"-\d+-of-(?!0*1\.)\d+\.", name) for name in found):
            raise CheckpointError(f"the folder has shards, {found!r:.200}, but not their index")
        if len(found) > 1:
            raise CheckpointError(f"the folder has several models, {found!r:.200}; name one")
        return os.path.join(folder, found[0])
    raise CheckpointError(
        "the folder has no .safetensors file, no pytorch_model.bin and no index; name a file"
    )


def is_index(path: str) -> bool:
    """Whether a file is JSON by its name, and is not a checkpoint that was given such a name."""
    if not path.lower().endswith(".json"):
        return False
    with open(path, "rb") as file:
        return not layout.is_framed(file.read(9))


def read(index: str, read_shard: Callable[[str], Any]) -> dict[str, Tensor]:
    """The tensors of all the shards that an index names, in its order."""
    places = _weight_map(index)
    paths = {shard: _path_of(shard, index) for shard in dict.fromkeys(places.values())}
    found: dict[str, Tensor] = {}
    for shard, path in paths.items():
        try:
            tensors = read_shard(path)
        except CheckpointError as error:
            raise CheckpointError(f"in its shard {shard!r}, {error}") from None
        if not isinstance(tensors, dict):
            raise CheckpointError(f"its shard {shard!r} is not a dict of tensors")
        found |= {name: x for name, x in tensors.items() if places.get(name, shard) == shard}
    for name, shard in places.items():
        if name not in found:
            raise CheckpointError(f"its shard {shard!r} lacks the tensor {name!r:.200}")
    return {name: found[name] for name in places} | found


def _weight_map(index: str) -> dict[str, str]:
    with first_use():
        import json

    if os.path.getsize(index) > layout.MAX_HEADER:
        raise CheckpointError(f"it is over {layout.MAX_HEADER:,} bytes, too large for an index")
    with open(index, "rb") as file:
        try:
            contents = json.load(file)
        except (ValueError, RecursionError) as error:
            raise CheckpointError(f"it is not valid JSON: {error}") from None
    match contents:
        case {"weight_map": dict(places)} if places:
            if all(isinstance(shard, str) for shard in places.values()):
                return places
    raise CheckpointError('it is not an index: it has no "weight_map" from tensors to files')


def _path_of(shard: str, index: str) -> str:
    """A shard's path. It may be a link to anywhere, as those in a download cache are."""
    parts = re.split(r"[/\\]", shard)
    if not parts[0] or ".." in parts or ":" in shard:
        raise CheckpointError(f"its shard {shard!r:.200} lies outside its folder")
    path = os.path.join(os.path.dirname(index), *parts)
    if not os.path.isfile(path):
        raise CheckpointError(f"its shard {shard!r:.200} is missing")
    return path
