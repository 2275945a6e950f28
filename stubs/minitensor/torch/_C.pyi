# Made from the source by tools/make_stubs.py.
"""The few names of PyTorch's extension module that libraries use."""

from minitensor.core.tensor import Tensor as TensorBase
from minitensor.ops.random import Generator
from minitensor.torch.objects.size import Size

__all__ = ["Generator", "Size", "TensorBase", "_get_tracing_state", "_log_api_usage_once"]

def _get_tracing_state() -> None:
    """TorchScript is never tracing."""

def _log_api_usage_once(name: str) -> None:
    """Nothing is logged."""
