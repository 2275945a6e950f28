"""`torch.profiler`, over the native profiler, whose table and trace it gives."""

from __future__ import annotations

import contextlib
import enum
from typing import Any

import minitensor as mt
from minitensor.torch.door.signatures import accepted

__all__ = ["ProfilerActivity", "profile", "record_function", "schedule"]

ProfilerActivity = enum.Enum("ProfilerActivity", "CPU CUDA XPU")
schedule = accepted  # every step is recorded


class record_function(contextlib.nullcontext[None], contextlib.ContextDecorator):
    """A label for a block. The native table goes by op and by layer instead."""

    def __init__(self, name: str, args: str | None = None) -> None:
        super().__init__()


class profile:
    """Records the ops of a block."""

    def __init__(self, *args: Any, on_trace_ready: Any = None, **options: Any) -> None:
        self._block, self._on_ready = mt.profile(), on_trace_ready

    def start(self) -> profile:
        self._record = self._block.__enter__()
        return self

    def stop(self, *exception: Any) -> None:
        self._block.__exit__(None, None, None)
        if self._on_ready:
            self._on_ready(self)

    __enter__, __exit__, step = start, stop, accepted

    def key_averages(self, *args: Any, **kwargs: Any) -> profile:
        return self

    def table(self, *args: Any, **kwargs: Any) -> str:
        return str(self._record)

    def export_chrome_trace(self, path: str) -> None:
        self._record.save(path)
