"""Mixed precision."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.core import modes
from minitensor.core.autocasting import autocast as native_autocast
from minitensor.torch.door.tables import constants, function

_DEFAULTS = {"cpu": mt.bfloat16, "cuda": mt.float16}


class autocast(native_autocast):
    """Mixed precision, in float16 on CUDA unless another dtype is given."""

    def __init__(
        self,
        device_type: str,
        dtype: Any = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        place = "cpu" if str(device_type) == "cpu" else "cuda"
        super().__init__(place, _DEFAULTS[place] if dtype is None else dtype, enabled)


@function
def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return getattr(modes.casting(), device_type, None) is not None


@function
def get_autocast_dtype(device_type: str) -> Any:
    return getattr(modes.casting(), device_type, None) or _DEFAULTS[device_type]


constants({"autocast": autocast})
