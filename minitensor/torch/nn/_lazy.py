"""Layers that take their input's size from their first input, or from a state dict."""

from __future__ import annotations

from typing import Any, ClassVar

import minitensor as mt
from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.nn.module import _move


class LazyModuleMixin(nn.Module):
    """Its parameters exist from the start, but empty, so that an optimizer can hold them."""

    cls_to_become: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._arguments = args, kwargs
        size = kwargs.get("groups", args[5] if "Conv" in type(self).__name__ and args[5:] else 1)
        vars(self).update(vars(self.cls_to_become(size, *args, **kwargs)))
        for parameter in self.parameters():
            _move(parameter, mt.empty(0, dtype=parameter.dtype, device=parameter.device))
        self._waiting = [
            self.register_forward_pre_hook(LazyModuleMixin._see_input),
            self.register_load_state_dict_pre_hook(LazyModuleMixin._see_state),
        ]

    def has_uninitialized_params(self) -> bool:
        return True

    def _see_input(self: Any, args: tuple[Tensor, ...]) -> None:
        if isinstance(self, nn.Linear):
            axis = -1
        else:
            axis = -1 - len(self.kernel_size) if hasattr(self, "kernel_size") else 1
        self._become(args[0].shape[axis])

    def _see_state(self: Any, state: dict[str, Tensor], prefix: str, *rest: object) -> None:
        saved = state.get(prefix + "weight", state.get(prefix + "running_mean"))
        if saved is None or 0 in saved.shape:
            return
        if saved.ndim == 1 or getattr(self, "transposed", False):
            self._become(saved.shape[0])
        else:
            self._become(saved.shape[1] * getattr(self, "groups", 1))

    def _become(self, size: int) -> None:
        args, kwargs = self._arguments
        made = self.cls_to_become(size, *args, **kwargs)
        for _, like in self._own_state()[:1]:
            made.to(like)
        for name, parameter in self._own_parameters():
            _move(parameter, vars(made).pop(name).detach())
        for handle in self._waiting:
            handle.remove()
        del self._arguments, self._waiting
        vars(self).update(vars(made))
        self.__class__ = self.cls_to_become


def _lazy(name: str) -> type:
    layer = getattr(nn, name)
    members = {"cls_to_become": layer, "__doc__": f"`{name}`, without its first argument."}
    return type(f"Lazy{name}", (LazyModuleMixin, layer), members)


_KINDS = ("Conv", "ConvTranspose", "BatchNorm", "InstanceNorm")
_LAYERS = ["Linear", *[f"{kind}{axes}d" for kind in _KINDS for axes in (1, 2, 3)]]
globals().update({f"Lazy{name}": _lazy(name) for name in _LAYERS})
__all__ = [f"Lazy{name}" for name in _LAYERS]
