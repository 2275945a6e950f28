# Made from the source by tools/make_stubs.py.
"""The modules for several devices, as they are with one."""

from typing import Any
from minitensor import nn

__all__ = ["DataParallel", "SyncBatchNorm"]

class DataParallel(nn.Module):
    """Runs the module on the one device that it is on."""

    def __init__(
        self, module: nn.Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None: ...
    def forward(self, *args: Any, **kwargs: Any) -> Any: ...

class SyncBatchNorm(nn.BatchNorm1d):
    """Batch norm, for a single process. Statistics are not shared between ranks."""

    def __init__(self, *args: Any, process_group: None = None, **kwargs: Any) -> None: ...
    @staticmethod
    def convert_sync_batchnorm(module: nn.Module, process_group: None = None) -> nn.Module: ...
