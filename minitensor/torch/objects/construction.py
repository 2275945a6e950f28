"""`Tensor(data)`, `Parameter(data)`, subclasses, and the methods that make a tensor like this."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core.tensor import Tensor
from minitensor.nn.parameter import Parameter
from minitensor.torch.door.classes import add_member, engine_calls, extends
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.tables import NAMES, Function, constants
from minitensor.torch.objects.identity import share
from minitensor.torch.objects.legacy import construct


def _as_subclass(x: Tensor, cls: type) -> Any:
    """The same values and history, in another class."""
    view = mt.reshape(x, x.shape)
    result = share(cls, view)
    for slot in ("_node", "_base", "_base_node", "_tracked"):
        setattr(result, slot, getattr(view, slot, None))
    return result


@extends(Tensor)
class _Tensor:
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if engine_calls():
            return object.__new__(cls)
        is_alias = len(args) == 1 and isinstance(args[0], Tensor)
        made = args[0] if is_alias else construct(mt.get_default_dtype(), *args, **kwargs)
        return _as_subclass(made, cls) if is_alias or cls is not Tensor else made

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __init_subclass__(cls) -> None:
        for name in ("__torch_function__", "__torch_dispatch__"):
            if callable(getattr(cls, name, None)):
                raise NotImplementedError(lacks(f"{name}, which {cls.__name__} defines"))

    as_subclass = _as_subclass

    @staticmethod
    def _make_subclass(cls: type, data: Tensor, require_grad: bool = False) -> Any:
        return share(cls, data, require_grad)

    def new(self: Any, *args: Any, device: Any = None) -> Any:
        return construct(self.dtype, *args, device=device or self.device)


@extends(Parameter)
class _Parameter:
    def __new__(cls, data: Any = None, requires_grad: bool = True) -> Any:
        if engine_calls():
            return object.__new__(cls)
        if not isinstance(data, Tensor | None):
            raise TypeError(f"Parameter: expected a Tensor, got {type(data).__name__}")
        return share(cls, mt.empty(0) if data is None else data, requires_grad)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


def _like_this(name: str) -> Function:
    def call(self: Tensor, *args: Any, dtype: Any = None, device: Any = None, **kwargs: Any) -> Any:
        device = self.device if device is None else device
        return NAMES[name](*args, dtype=dtype or self.dtype, device=device, **kwargs)

    return call


for _name in ("zeros", "ones", "empty", "full", "tensor"):
    add_member(Tensor, f"new_{_name}", _like_this(_name))
constants({"Tensor": Tensor})
