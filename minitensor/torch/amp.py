"""`torch.amp`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import minitensor as mt
from minitensor import optim
from minitensor.core.tensor import Tensor
from minitensor.torch.door.signatures import unchanged
from minitensor.torch.functions.precision import autocast, is_autocast_enabled

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]

custom_bwd = unchanged


class GradScaler(optim.GradScaler):
    """Loss scaling, which is off if it is for CUDA and there is no GPU."""

    def __init__(self, device: Any = "cuda", *args: Any, **kwargs: Any) -> None:
        if str(device) == "cuda" and not mt.cuda.is_available():
            args, kwargs = args[:4], kwargs | {"enabled": False}
        super().__init__(device, *args, **kwargs)


def custom_fwd(
    fwd: Callable[..., Any] | None = None, *, device_type: str, cast_inputs: Any = None
) -> Any:
    """Decorate a Function's `forward`, to run it outside autocast on inputs of one dtype."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    def cast(x: Any) -> Any:
        is_real = isinstance(x, Tensor) and mt.isdtype(x.dtype, "real floating")
        return mt.astype(x, cast_inputs, copy=False) if is_real else x

    @functools.wraps(fwd)
    def call(*args: Any) -> Any:
        if cast_inputs is None or not is_autocast_enabled(device_type):
            return fwd(*args)
        with autocast(device_type, enabled=False):
            return fwd(*map(cast, args))

    return call
