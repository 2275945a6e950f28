"""`torch.nn.utils`."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from minitensor.nn import utils
from minitensor.torch.door.signatures import adapted, public_names


def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    """Make the module. Its values, which PyTorch leaves undefined, are the usual ones."""
    return module_cls(*args, **kwargs)


_names = {name: x for name, x in public_names(utils).items() if not isinstance(x, ModuleType)}
_names |= {name: adapted(_names[name]) for name in ("weight_norm", "spectral_norm")}
for _name in ("clip_grad_norm_", "clip_grad_value_"):
    _names[_name] = adapted(_names[_name], "foreach", ignored="foreach")
_names |= {"clip_grad_norm": _names["clip_grad_norm_"], "skip_init": skip_init}
globals().update(_names)
__all__ = list(_names)
