"""`torch.nn.init`: the native initialisers, and their older names without the underscore."""

from minitensor.core.tensor import Tensor
from minitensor.nn import init
from minitensor.torch.door.signatures import public_names


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    return init._fans("_calculate_fan_in_and_fan_out", tensor)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    return _calculate_fan_in_and_fan_out(tensor)[("fan_in", "fan_out").index(mode.lower())]


_names = public_names(init)
_names |= {name.removesuffix("_"): f for name, f in _names.items()}
globals().update(_names)
__all__ = ["_calculate_correct_fan", "_calculate_fan_in_and_fan_out", *_names]
