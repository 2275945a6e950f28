"""`torch.utils.tensorboard`, over tensorboardX."""

from __future__ import annotations

import functools
import importlib
import warnings
from typing import Any

from minitensor.core.tensor import Tensor
from minitensor.torch.door.importing import lacks

__all__ = ["SummaryWriter"]

try:
    _Writer: Any = importlib.import_module("tensorboardX").SummaryWriter
except ImportError as error:
    raise ImportError(
        "torch.utils.tensorboard needs tensorboardX here; install minitensor's `tensorboard` extra"
    ) from error


class SummaryWriter(_Writer):  # type: ignore[misc]
    """Writes events for TensorBoard."""

    def __init__(self, log_dir: Any = None, comment: str = "", *args: Any, **kwargs: Any) -> None:
        super().__init__(None if log_dir is None else str(log_dir), comment, *args, **kwargs)
        self.log_dir = self.logdir

    def get_logdir(self) -> Any:
        return self.logdir

    def add_graph(self, *args: Any, **kwargs: Any) -> None:
        warnings.warn(f"{lacks('TorchScript')}, so no graph is written", stacklevel=2)


def _plain(x: Any) -> Any:
    if isinstance(x, dict):
        return {key: _plain(value) for key, value in x.items()}
    return x.detach().cpu().numpy() if isinstance(x, Tensor) else x


def _taking_tensors(method: Any) -> Any:
    """tensorboardX knows a tensor by its class's name, which is not PyTorch's."""

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return method(*map(_plain, args), **_plain(kwargs))

    return call


for _name in dir(_Writer):
    if _name.startswith("add_") and _name != "add_graph":
        setattr(SummaryWriter, _name, _taking_tensors(getattr(_Writer, _name)))
