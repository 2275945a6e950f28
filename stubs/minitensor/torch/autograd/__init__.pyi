# Made from the source by tools/make_stubs.py.
"""`torch.autograd`."""

from typing import Any
from minitensor import debug
from minitensor.autograd import Function, FunctionCtx
from minitensor.core.tensor import Tensor

__all__ = ["Function", "FunctionCtx", "Variable", "backward", "detect_anomaly", "grad", "gradcheck"]

class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool: ...

class Variable(metaclass=_AnyTensor):
    """The old wrapper: a tensor that shares the data's memory, but not its history."""

    def __new__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Any: ...

def detect_anomaly(check_nan: bool = True) -> debug.detect_anomaly:
    """A block in which the first op to make a NaN raises."""

class set_detect_anomaly:
    """`detect_anomaly`, as a block. A bare call changes nothing: it could only add an error."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: Any) -> Any: ...
