"""`torch.cuda`. Work goes to the first GPU, on one stream, with the process's one generator."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import minitensor as mt
from minitensor import cuda
from minitensor.cuda import device_count, empty_cache, is_available, synchronize
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import accepted, public_names
from minitensor.torch.objects.legacy import TYPES

__all__ = ["device_count", "empty_cache", "is_available", "synchronize"]


def current_device() -> int:
    """The GPU that "cuda" means."""
    return 0


def set_device(device: Any) -> None:
    """Accept the GPU that "cuda" means already."""
    if str(device) not in ("-1", "0", "cuda", "cuda:0"):
        raise NotImplementedError(
            f"{lacks(f'set_device({device})')}; choose the GPU with CUDA_VISIBLE_DEVICES"
        )


@contextlib.contextmanager
def device(device: Any) -> Iterator[None]:
    """`set_device`, for a block."""
    set_device(-1 if device is None else device)
    yield


def get_device_properties(device: Any = None) -> SimpleNamespace:
    """A GPU's name and size."""
    return SimpleNamespace(
        name=cuda.get_device_name(device), total_memory=cuda.mem_get_info(device)[1]
    )


class Event:
    """A moment, for timing. Recording it waits for the GPU."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._moment = 0.0

    def record(self, stream: None = None) -> None:
        synchronize()
        self._moment = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event._moment - self._moment) * 1e3

    synchronize = accepted


def _zero_without_gpu(f: Any) -> Any:
    return lambda device=None: f(device) if is_available() else 0


_names = public_names(cuda) | {
    **{f.__name__: f for f in (current_device, set_device, device, get_device_properties)},
    **{
        name: _zero_without_gpu(getattr(cuda, name))
        for name in ("memory_allocated", "max_memory_allocated", "memory_reserved")
    },
    **{name.rpartition(".")[2]: kind for name, kind in TYPES.items() if ".cuda." in name},
    # `torch.manual_seed` seeds every device, and these must not move the CPU's stream.
    **dict.fromkeys(("manual_seed", "manual_seed_all", "init", "ipc_collect"), accepted),
    "Event": Event,
    "get_rng_state": lambda device="cuda": mt.get_rng_state(),
    "set_rng_state": lambda new_state, device="cuda": mt.set_rng_state(new_state),
    "is_bf16_supported": lambda including_emulation=True: is_available(),
    "is_initialized": is_available,
}
globals().update(_names)
__all__ += list(_names.keys() - __all__)
