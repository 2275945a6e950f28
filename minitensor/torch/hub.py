"""`torch.hub`, for weights that are already in PyTorch's cache. Nothing is downloaded."""

from __future__ import annotations

import os
import urllib.parse
from typing import Any

from minitensor.torch.door.importing import lacks
from minitensor.torch.serialization import load

__all__ = ["get_dir", "load_state_dict_from_url", "load_url"]


def get_dir() -> str:
    """The folder that PyTorch keeps its downloads in."""
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("TORCH_HOME", os.path.join(cache, "torch"))
    return os.path.join(os.path.expanduser(home), "hub")


def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = True,
) -> Any:
    """Read the file that PyTorch would have downloaded."""
    name = file_name or os.path.basename(urllib.parse.urlparse(url).path)
    path = os.path.join(model_dir or os.path.join(get_dir(), "checkpoints"), name)
    if not os.path.exists(path):
        raise FileNotFoundError(f"{lacks('downloading of weights')}; save {url} as {path}")
    return load(path, map_location, weights_only=weights_only)


load_url = load_state_dict_from_url
