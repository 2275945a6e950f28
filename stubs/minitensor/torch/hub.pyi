# Made from the source by tools/make_stubs.py.
"""`torch.hub`, for weights that are already in PyTorch's cache. Nothing is downloaded."""

from typing import Any

__all__ = ["get_dir", "load_state_dict_from_url", "load_url"]

def get_dir() -> str:
    """The folder that PyTorch keeps its downloads in."""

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
