# Made from the source by tools/make_stubs.py.
"""Layers that standardise their input, and then scale and shift it by what they have learnt."""

from typing import ClassVar
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer
from minitensor.nn.parameter import Parameter

class _Norm(Layer):
    weight: Parameter | None
    bias: Parameter | None

    def _set_affine(
        self,
        shape: ShapeLike,
        weight: bool,
        bias: bool,
        device: DeviceLike | None,
        dtype: DTypeLike | None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Set the weight to ones and the bias to zeros."""

class _Tracking(_Norm):
    """A norm of each channel, which may keep running statistics."""

    num_features: int
    eps: float
    momentum: float | None
    affine: bool
    track_running_stats: bool
    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None
    _layouts: ClassVar[dict[int, str]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-05,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None: ...
    def reset_running_stats(self) -> None:
        """Forget the batches that have been seen."""

    def reset_parameters(self) -> None:
        """Set the weight to ones and the bias to zeros, and forget the batches."""

    def _misfit(self, input: Tensor) -> ShapeError: ...

class _BatchNorm(_Tracking):
    def forward(self, input: Tensor) -> Tensor: ...

class BatchNorm1d(_BatchNorm):
    """Standardises each channel of an (N, C) or (N, C, L) input; see BatchNorm2d.

    >>> nn.BatchNorm1d(1, eps=0)(mt.tensor([[1.0], [3.0]])).tolist()
    [[-1.0], [1.0]]
    """

class BatchNorm2d(_BatchNorm):
    """Standardises each channel of an (N, C, H, W) input.

    In training it uses the batch's statistics, and moves its running ones towards them by
    `momentum`, or with None keeps their plain mean. In eval mode it uses the running ones.

    >>> list(nn.BatchNorm2d(3).state_dict())
    ['weight', 'bias', 'running_mean', 'running_var', 'num_batches_tracked']
    """

class BatchNorm3d(_BatchNorm):
    """Standardises each channel of an (N, C, D, H, W) input; see BatchNorm2d.

    >>> nn.BatchNorm3d(3)(mt.ones(2, 3, 4, 4, 4)).shape
    (2, 3, 4, 4, 4)
    """

class _InstanceNorm(_Tracking):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-05,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class InstanceNorm1d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, L) or (C, L).

    >>> nn.InstanceNorm1d(3)(mt.ones(2, 3, 4)).shape
    (2, 3, 4)
    """

class InstanceNorm2d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, H, W) or (C, H, W).

    By default it learns nothing, and keeps no running statistics for evaluation.

    >>> nn.InstanceNorm2d(3)(mt.ones(2, 3, 4, 4)).shape
    (2, 3, 4, 4)
    """

class InstanceNorm3d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, D, H, W) or (C, D, H, W).

    >>> nn.InstanceNorm3d(3)(mt.ones(2, 3, 4, 4, 4)).shape
    (2, 3, 4, 4, 4)
    """

class LayerNorm(_Norm):
    """Standardises over the last axes, whose shape is `normalized_shape`.

    >>> nn.LayerNorm(2, eps=0)(mt.tensor([1.0, 3.0])).tolist()
    [-1.0, 1.0]
    """

    normalized_shape: Shape
    eps: float
    elementwise_affine: bool

    def __init__(
        self,
        normalized_shape: ShapeLike,
        eps: float = 1e-05,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class RMSNorm(_Norm):
    """Divides by the root mean square over the last axes. `eps` is the dtype's own by default.

    >>> nn.RMSNorm(2, eps=0)(mt.tensor([-4.0, 4.0])).tolist()
    [-1.0, 1.0]
    """

    normalized_shape: Shape
    eps: float | None
    elementwise_affine: bool

    def __init__(
        self,
        normalized_shape: ShapeLike,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class GroupNorm(_Norm):
    """Standardises each group of channels in each sample of an (N, C, ...) input.

    >>> nn.GroupNorm(2, 4, eps=0)(mt.tensor([[1.0, 3.0, 9.0, 5.0]])).tolist()
    [[-1.0, 1.0, 1.0, -1.0]]
    """

    num_groups: int
    num_channels: int
    eps: float
    affine: bool

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-05,
        affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class LocalResponseNorm(Layer):
    """Divides each value by a power of the mean square of `size` neighbouring channels.

    >>> nn.LocalResponseNorm(5)(mt.ones(2, 8, 4, 4)).shape
    (2, 8, 4, 4)
    """

    size: int
    alpha: float
    beta: float
    k: float

    def __init__(
        self, size: int, alpha: float = 0.0001, beta: float = 0.75, k: float = 1.0
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...
