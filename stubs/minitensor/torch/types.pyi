# Made from the source by tools/make_stubs.py.
"""Names for annotations."""

from minitensor.core.devices import Device as _device
from minitensor.core.dtypes import DType as _dtype
from minitensor.core.tensor import Tensor

__all__ = ["Device", "Number", "Tensor", "_device", "_dtype", "_size"]
