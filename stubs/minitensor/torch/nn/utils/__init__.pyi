# Made from the source by tools/make_stubs.py.
"""`torch.nn.utils`."""

from typing import Any

def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    """Make the module. Its values, which PyTorch leaves undefined, are the usual ones."""

__all__ = list(_names)
