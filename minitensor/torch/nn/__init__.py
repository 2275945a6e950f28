"""`torch.nn`: the native layers, with PyTorch's arguments and second spellings."""

from minitensor import nn
from minitensor.torch.door.signatures import public_names
from minitensor.torch.nn import _layers, _lazy, _members, _pickling, _wrappers

# The namespaces below this one are served from their own files.
_names = {name: x for name, x in public_names(nn).items() if isinstance(x, type)}
for _module in (_members, _pickling, _layers, _lazy, _wrappers):
    _names |= public_names(_module)
globals().update(_names)
__all__ = list(_names)
