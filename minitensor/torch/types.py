"""Names for annotations."""

from minitensor.core.devices import Device as _device
from minitensor.core.dtypes import DType as _dtype
from minitensor.core.tensor import Tensor
from minitensor.torch.objects.size import Size

__all__ = ["Device", "Number", "Tensor", "_device", "_dtype", "_size"]

Device = _device | str | int | None
Number = int | float | bool
_size = Size | list[int] | tuple[int, ...]
