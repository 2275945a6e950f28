# Made from the source by tools/make_stubs.py.
"""Mixed precision."""

from typing import Any
from minitensor.core.autocasting import autocast as native_autocast
from minitensor.torch.door.tables import function

class autocast(native_autocast):
    """Mixed precision, in float16 on CUDA unless another dtype is given."""

    def __init__(
        self,
        device_type: str,
        dtype: Any = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None: ...

@function
def is_autocast_enabled(device_type: str = "cuda") -> bool: ...
@function
def get_autocast_dtype(device_type: str) -> Any: ...
