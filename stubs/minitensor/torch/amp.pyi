# Made from the source by tools/make_stubs.py.
"""`torch.amp`."""

from collections.abc import Callable
from typing import Any
from minitensor import optim
from minitensor.torch.functions.precision import autocast

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]

class GradScaler(optim.GradScaler):
    """Loss scaling, which is off if it is for CUDA and there is no GPU."""

    def __init__(self, device: Any = "cuda", *args: Any, **kwargs: Any) -> None: ...

def custom_fwd(
    fwd: Callable[..., Any] | None = None, *, device_type: str, cast_inputs: Any = None
) -> Any:
    """Decorate a Function's `forward`, to run it outside autocast on inputs of one dtype."""
