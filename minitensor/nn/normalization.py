"""Layers that standardise their input, and then scale and shift it by what they have learnt."""

from __future__ import annotations

from typing import ClassVar

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, ShapeLike, as_ints
from minitensor.core.tensor import Tensor
from minitensor.nn import functional, init
from minitensor.nn.layer import Layer, blank, check_sizes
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
    ) -> None:
        self.weight = blank(shape, device, dtype) if weight else None
        self.bias = blank(shape, device, dtype) if weight and bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the weight to ones and the bias to zeros."""
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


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

    _layouts: ClassVar[dict[int, str]]  # by the number of axes
    _optional_keys = ("num_batches_tracked",)  # many published checkpoints lack it
    _wide_buffers = ("running_mean", "running_var")  # in half precision, small moves would be lost

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        check_sizes(num_features)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        wide = None if dtype is None else dtypes.compute_dtype(dtypes.as_dtype(dtype))
        for name, shape, kind in (
            ("running_mean", (num_features,), wide),
            ("running_var", (num_features,), wide),
            ("num_batches_tracked", (), dtypes.int64),
        ):
            buffer = mt.empty(shape, dtype=kind, device=device) if track_running_stats else None
            self.register_buffer(name, buffer)
        self._set_affine(num_features, affine, bias, device, dtype)

    def reset_running_stats(self) -> None:
        """Forget the batches that have been seen."""
        starts = (self.running_mean, 0), (self.running_var, 1), (self.num_batches_tracked, 0)
        for buffer, value in starts:
            if buffer is not None:
                init.constant_(buffer, value)

    def reset_parameters(self) -> None:
        """Set the weight to ones and the bias to zeros, and forget the batches."""
        self.reset_running_stats()
        super().reset_parameters()

    def _misfit(self, input: Tensor) -> ShapeError:
        return ShapeError(
            f"{type(self).__name__}: expected a shape {' or '.join(self._layouts.values())} "
            f"with C = {self.num_features}, got {input.shape}"
        )


class _BatchNorm(_Tracking):
    def forward(self, input: Tensor) -> Tensor:
        input = as_tensor(type(self).__name__, input)
        if input.ndim not in self._layouts or input.shape[1] != self.num_features:
            raise self._misfit(input)
        mean, var, seen = self.running_mean, self.running_var, self.num_batches_tracked
        if self.training and not self.track_running_stats:
            mean = var = None
        seen = seen if self.training and self.track_running_stats else None
        momentum: float | Tensor = self.momentum or 0.0
        if self.momentum is None and seen is not None and mean is not None:
            momentum = 1 / (seen + 1).to(dtypes.compute_dtype(mean.dtype))
        from_batch = self.training or (mean is None and var is None)
        output = functional.batch_norm(
            input, mean, var, self.weight, self.bias, from_batch, momentum, self.eps
        )
        if seen is not None:
            seen += 1
        return output


class BatchNorm1d(_BatchNorm):
    """Standardises each channel of an (N, C) or (N, C, L) input; see BatchNorm2d.

    >>> nn.BatchNorm1d(1, eps=0)(mt.tensor([[1.0], [3.0]])).tolist()
    [[-1.0], [1.0]]
    """

    _layouts = {2: "(N, C)", 3: "(N, C, L)"}


class BatchNorm2d(_BatchNorm):
    """Standardises each channel of an (N, C, H, W) input.

    In training it uses the batch's statistics, and moves its running ones towards them by
    `momentum`, or with None keeps their plain mean. In eval mode it uses the running ones.

    >>> list(nn.BatchNorm2d(3).state_dict())
    ['weight', 'bias', 'running_mean', 'running_var', 'num_batches_tracked']
    """

    _layouts = {4: "(N, C, H, W)"}


class BatchNorm3d(_BatchNorm):
    """Standardises each channel of an (N, C, D, H, W) input; see BatchNorm2d.

    >>> nn.BatchNorm3d(3)(mt.ones(2, 3, 4, 4, 4)).shape
    (2, 3, 4, 4, 4)
    """

    _layouts = {5: "(N, C, D, H, W)"}


class _InstanceNorm(_Tracking):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        options = eps, momentum, affine, track_running_stats, device, dtype
        super().__init__(num_features, *options, bias=bias)

    def forward(self, input: Tensor) -> Tensor:
        input = as_tensor(type(self).__name__, input)
        x = input[None] if input.ndim == min(self._layouts) else input
        counts = self.affine or self.track_running_stats  # otherwise any number of channels will do
        if input.ndim not in self._layouts or (counts and x.shape[1] != self.num_features):
            raise self._misfit(input)
        tensors = self.running_mean, self.running_var, self.weight, self.bias
        from_input = self.training or not self.track_running_stats
        output = functional.instance_norm(x, *tensors, from_input, self.momentum or 0.0, self.eps)
        return output if x is input else output[0]


class InstanceNorm1d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, L) or (C, L).

    >>> nn.InstanceNorm1d(3)(mt.ones(2, 3, 4)).shape
    (2, 3, 4)
    """

    _layouts = {3: "(N, C, L)", 2: "(C, L)"}


class InstanceNorm2d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, H, W) or (C, H, W).

    By default it learns nothing, and keeps no running statistics for evaluation.

    >>> nn.InstanceNorm2d(3)(mt.ones(2, 3, 4, 4)).shape
    (2, 3, 4, 4)
    """

    _layouts = {4: "(N, C, H, W)", 3: "(C, H, W)"}


class InstanceNorm3d(_InstanceNorm):
    """Standardises each channel of each sample, in (N, C, D, H, W) or (C, D, H, W).

    >>> nn.InstanceNorm3d(3)(mt.ones(2, 3, 4, 4, 4)).shape
    (2, 3, 4, 4, 4)
    """

    _layouts = {5: "(N, C, D, H, W)", 4: "(C, D, H, W)"}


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
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.normalized_shape = as_ints("LayerNorm", normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._set_affine(self.normalized_shape, elementwise_affine, bias, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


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
    ) -> None:
        self.normalized_shape = as_ints("RMSNorm", normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._set_affine(self.normalized_shape, elementwise_affine, False, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return functional.rms_norm(input, self.normalized_shape, self.weight, self.eps)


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
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(
                f"GroupNorm: {num_channels} channels do not divide into {num_groups} groups"
            )
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._set_affine(num_channels, affine, bias, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return functional.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class LocalResponseNorm(Layer):
    """Divides each value by a power of the mean square of `size` neighbouring channels.

    >>> nn.LocalResponseNorm(5)(mt.ones(2, 8, 4, 4)).shape
    (2, 8, 4, 4)
    """

    size: int
    alpha: float
    beta: float
    k: float

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: Tensor) -> Tensor:
        return functional.local_response_norm(input, self.size, self.alpha, self.beta, self.k)
