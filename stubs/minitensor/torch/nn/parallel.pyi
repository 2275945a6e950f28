# Made from the source by tools/make_stubs.py.
"""`torch.nn.parallel`."""

from typing import Any
from minitensor import distributed, nn
from minitensor.torch.nn._wrappers import DataParallel

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]

class DistributedDataParallel(distributed.DistributedDataParallel[Any]):
    """The native wrapper, with "module." at the start of every name."""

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
    ) -> None: ...
    @property
    def require_backward_grad_sync(self) -> bool:
        """Setting it to False is `no_sync`, until it is set back."""

    @require_backward_grad_sync.setter
    def require_backward_grad_sync(self, wanted: bool) -> None: ...

def data_parallel(
    module: nn.Module,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """Run the module on the one device that it is on."""
