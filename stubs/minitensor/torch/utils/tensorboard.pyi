# Made from the source by tools/make_stubs.py.
"""`torch.utils.tensorboard`, over tensorboardX."""

from typing import Any

__all__ = ["SummaryWriter"]

class SummaryWriter(_Writer):
    """Writes events for TensorBoard."""

    def __init__(
        self, log_dir: Any = None, comment: str = "", *args: Any, **kwargs: Any
    ) -> None: ...
    def get_logdir(self) -> Any: ...
    def add_graph(self, *args: Any, **kwargs: Any) -> None: ...

def _plain(x: Any) -> Any: ...
def _taking_tensors(method: Any) -> Any:
    """tensorboardX knows a tensor by its class's name, which is not PyTorch's."""
