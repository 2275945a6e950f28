"""`torch.nn.parallel`."""

from __future__ import annotations

from typing import Any

from minitensor import distributed, nn
from minitensor.torch.distributed import check_group
from minitensor.torch.nn._wrappers import DataParallel

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]


class DistributedDataParallel(distributed.DistributedDataParallel[Any]):
    """The native wrapper, with "module." at the start of every name."""

    _walk, _prefix_for = nn.Module._walk, nn.Module._prefix_for
    _path_to, get_submodule = nn.Module._path_to, nn.Module.get_submodule

    def __init__(
        self,
        module: nn.Module,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        *,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        check_group(process_group)
        super().__init__(
            module, broadcast_buffers=broadcast_buffers, bucket_cap_mb=bucket_cap_mb or 25
        )
        self.device_ids = device_ids
        self.require_backward_grad_sync = True

    @property
    def require_backward_grad_sync(self) -> bool:
        """Setting it to False is `no_sync`, until it is set back."""
        return vars(self).get("_pause") is None

    @require_backward_grad_sync.setter
    def require_backward_grad_sync(self, wanted: bool) -> None:
        if pause := vars(self).pop("_pause", None):
            pause.__exit__(None, None, None)
        if not wanted:
            self._pause = self.no_sync()
            self._pause.__enter__()


def data_parallel(
    module: nn.Module,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """Run the module on the one device that it is on."""
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **module_kwargs or {})
