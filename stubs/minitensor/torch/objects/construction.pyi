# Made from the source by tools/make_stubs.py.
"""`Tensor(data)`, `Parameter(data)`, subclasses, and the methods that make a tensor like this."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter
from minitensor.torch.door.classes import extends
from minitensor.torch.door.tables import Function

def _as_subclass(x: Tensor, cls: type) -> Any:
    """The same values and history, in another class."""

@extends(Tensor)
class _Tensor:
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any: ...
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def __init_subclass__(cls) -> None: ...
    @staticmethod
    def _make_subclass(cls: type, data: Tensor, require_grad: bool = False) -> Any: ...
    def new(self: Any, *args: Any, device: Any = None) -> Any: ...

@extends(Parameter)
class _Parameter:
    def __new__(cls, data: Any = None, requires_grad: bool = True) -> Any: ...
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...

def _like_this(name: str) -> Function: ...
