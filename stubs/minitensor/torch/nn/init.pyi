# Made from the source by tools/make_stubs.py.
"""`torch.nn.init`: the native initialisers, and their older names without the underscore."""

from minitensor.core.tensor import Tensor

def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]: ...
def _calculate_correct_fan(tensor: Tensor, mode: str) -> int: ...

__all__ = ["_calculate_correct_fan", "_calculate_fan_in_and_fan_out", *_names]
