# Made from the source by tools/make_stubs.py.
"""The norm of each window, by way of its mean or its maximum."""

from collections.abc import Callable
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size

_MAX: list[Callable[..., Tensor]] = ...
_MEAN: list[Callable[..., Tensor]] = ...

def lp_pool1d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window along the last axis, where p is `norm_type`.

    >>> nn.functional.lp_pool1d(mt.tensor([[3.0, 4.0, 5.0, 12.0]]), 2, 2).tolist()
    [[5.0, 13.0]]
    """

def lp_pool2d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window over the last two axes, where p is `norm_type`.

    >>> nn.functional.lp_pool2d(mt.ones(1, 2, 4), 2, 2).tolist()
    [[[2.0, 2.0]]]
    """

def lp_pool3d(
    input: Tensor,
    norm_type: float,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """(Σ xᵖ)^(1/p) of each window over the last three axes, where p is `norm_type`.

    >>> nn.functional.lp_pool3d(mt.ones(1, 2, 2, 2), 1, 2).item()
    8.0
    """

def _norms(
    axes: int, input: Tensor, p: float, kernel: Size, stride: Size | None, ceil: bool
) -> Tensor: ...
