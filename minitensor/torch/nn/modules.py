"""`torch.nn.modules`, and each module below it: all the layers, their bases and their helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from minitensor.nn import Linear, convolution, losses, normalization
from minitensor.torch import nn
from minitensor.torch.door.signatures import adapt, public_names
from minitensor.torch.nn._lazy import LazyModuleMixin
from minitensor.torch.nn.functional import old_reduction


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return lambda x: tuple(x) if isinstance(x, Iterable) else (x,) * n


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Take a prefix such as "module." off the keys."""
    for key in list(state_dict):
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)


def _with_old_arguments(cls: type) -> type:
    adapt(cls, "__init__", "size_average reduce reduction", convert=old_reduction)
    return cls


_names = public_names(nn) | {
    "LazyModuleMixin": LazyModuleMixin,
    "NonDynamicallyQuantizableLinear": Linear,
    "_BatchNorm": normalization._BatchNorm,
    "_ConvNd": convolution._Filters,
    "_ConvTransposeNd": convolution.Transposed,
    "_InstanceNorm": normalization._InstanceNorm,
    "_Loss": _with_old_arguments(losses.Loss),
    "_NormBase": normalization._Tracking,
    "_WeightedLoss": _with_old_arguments(losses.WeightedLoss),
    "_ntuple": _ntuple,
    "_single": _ntuple(1),
    "_pair": _ntuple(2),
    "_triple": _ntuple(3),
    "_quadruple": _ntuple(4),
    "consume_prefix_in_state_dict_if_present": consume_prefix_in_state_dict_if_present,
}
globals().update(_names)
__all__ = list(_names)
