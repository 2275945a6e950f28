"""The modules for several devices, as they are with one."""

from __future__ import annotations

from typing import Any

from minitensor import nn
from minitensor.torch.door.importing import lacks

__all__ = ["DataParallel", "SyncBatchNorm"]


class DataParallel(nn.Module):
    """Runs the module on the one device that it is on."""

    def __init__(
        self, module: nn.Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        self.module, self.device_ids, self.dim = module, list(device_ids or ()), dim

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)


class SyncBatchNorm(nn.BatchNorm1d):
    """Batch norm, for a single process. Statistics are not shared between ranks."""

    _layouts = nn.BatchNorm1d._layouts | nn.BatchNorm2d._layouts | nn.BatchNorm3d._layouts

    def __init__(self, *args: Any, process_group: None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.convert_sync_batchnorm(self)

    @staticmethod
    def convert_sync_batchnorm(module: nn.Module, process_group: None = None) -> nn.Module:
        from minitensor import distributed

        if distributed.world_size() > 1:
            raise NotImplementedError(f"{lacks('SyncBatchNorm over ranks')}; use GroupNorm")
        return module
