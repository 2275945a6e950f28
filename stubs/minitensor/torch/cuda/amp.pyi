# Made from the source by tools/make_stubs.py.
"""`torch.cuda.amp`: the older spelling of `torch.amp`."""

from typing import Any
from minitensor.torch import amp

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]

class autocast(amp.autocast):
    """Mixed precision on CUDA."""

    def __init__(
        self, enabled: bool = True, dtype: object = None, cache_enabled: bool = True
    ) -> None: ...

class GradScaler(amp.GradScaler):
    """Loss scaling on CUDA."""

    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
