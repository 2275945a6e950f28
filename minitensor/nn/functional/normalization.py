"""Batch, instance, layer, group, RMS and local response normalisation."""

from __future__ import annotations

import functools
import math

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.devices import CPU, Device
from minitensor.core.dispatch import apply_in_place, apply_many, as_tensor, check_writable
from minitensor.core.dtypes import DType
from minitensor.core.errors import AutogradError, DeviceError, ShapeError
from minitensor.core.shapes import Shape, as_int, as_ints
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size, in_working_precision, of_one_dtype, reported_as
from minitensor.nn.functional.padding import pad
from minitensor.nn.functional.pooling import avg_pool2d
from minitensor.ops.families import cast
from minitensor.ops.normalization import ChannelNorm, LayerNorm, RunningStatistics

_MOST_KEPT = 8192  # the size of a weight of ones that is worth keeping between calls


def layer_norm(
    input: Tensor,
    normalized_shape: Size,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Bring the last axes, of `normalized_shape`, to mean 0 and variance 1; then scale and shift.

    >>> nn.functional.layer_norm(mt.tensor([[1.0, 3.0]]), 2, eps=0).tolist()
    [[-1.0, 1.0]]
    """
    return _over_last_axes("layer_norm", input, normalized_shape, weight, bias, eps)


def rms_norm(
    input: Tensor, normalized_shape: Size, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """Divide the last axes by their root mean square, then scale.

    `eps` defaults to that of the dtype in which this is worked out: float32 or float64.

    >>> nn.functional.rms_norm(mt.tensor([-4.0, 4.0]), 2, eps=0).tolist()
    [-1.0, 1.0]
    """
    if eps is None:
        eps = 2.0**-52 if as_tensor("rms_norm", input).dtype is dtypes.float64 else 2.0**-23
    return _over_last_axes("rms_norm", input, normalized_shape, weight, None, eps)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalise each group of each sample's channels, in (batch, channels, ...).

    >>> nn.functional.group_norm(mt.tensor([[1.0, 3.0, 9.0, 5.0]]), 2, eps=0).tolist()
    [[-1.0, 1.0, 1.0, -1.0]]
    """
    x = _with_channels("group_norm", input)
    if as_int("group_norm", num_groups) < 1 or x.shape[1] % num_groups:
        raise ShapeError(
            f"group_norm: the channels of shape {x.shape} do not make {num_groups} groups"
        )
    if x.size == num_groups and len(x) == 1:
        raise ShapeError(
            f"group_norm: shape {x.shape} has one value in each of {num_groups} groups, so the "
            "result would not depend on it; use fewer groups"
        )
    operands, dtype = _operands("group_norm", x, x.shape[1:2], weight, bias)
    return cast(
        apply_many(ChannelNorm(int(num_groups), _eps("group_norm", eps)), *operands)[0], dtype
    )


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float | Tensor = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalise each channel of (batch, channels, ...).

    In training this uses the batch's statistics, and moves the running ones towards them in place.
    Otherwise it uses the running ones. Keep those in float32 for a half-precision input, as the
    modules do: half precision cannot hold a small step.

    >>> nn.functional.batch_norm(mt.tensor([[7.0]]), mt.ones(1), mt.full((1,), 4.0), eps=0).item()
    3.0
    """
    x = _with_channels("batch_norm", input)
    (x, weight, bias), dtype = _operands("batch_norm", x, x.shape[1:2], weight, bias)
    running = _running(x, dtype, running_mean, running_var, training)
    count, op = x.shape[0] * math.prod(x.shape[2:]), ChannelNorm(0, _eps("batch_norm", eps))
    if training and count == 1:
        raise ShapeError(
            f"batch_norm: shape {x.shape} has one value for each channel, too few to train on; "
            "use a larger batch, or call eval()"
        )
    given = [] if training else [cast(statistic, weight.dtype) for statistic in running]
    out, mean, _, variance = apply_many(op, x, weight, bias, *given)
    if training and running and count:
        _track(running, mean, variance, momentum, count / (count - 1))
    return cast(out, dtype)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalise each channel of each sample in (batch, channels, ...).

    With `use_input_stats`, any running statistics move towards the mean of the samples'. Without,
    they are what is used.

    >>> nn.functional.instance_norm(mt.tensor([[[1.0, 3.0], [9.0, 0.0]]]), eps=0).tolist()
    [[[-1.0, 1.0], [1.0, -1.0]]]
    """
    name = "instance_norm"
    x = _with_channels(name, input)
    with reported_as(name):
        if not use_input_stats:
            return batch_norm(x, running_mean, running_var, weight, bias, False, momentum, eps)
        (x, weight, bias), dtype = _operands(name, x, x.shape[1:2], weight, bias)
        running = _running(x, dtype, running_mean, running_var, True)
    if (count := math.prod(x.shape[2:])) == 1:
        raise ShapeError(f"{name}: shape {x.shape} has one value in each channel, which is too few")
    out, mean, _, variance = apply_many(ChannelNorm(x.shape[1], _eps(name, eps)), x, weight, bias)
    if running and x.size:
        mean, variance = [mt.mean(each.reshape(x.shape[:2]), 0) for each in (mean, variance)]
        _track(running, mean, variance, momentum, count / (count - 1))
    return cast(out, dtype)


def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """x / (k + alpha * m)^beta, where m is the mean of x² over `size` neighbouring channels.

    >>> nn.functional.local_response_norm(mt.full((1, 2, 1), 2.0), 1, 1, 1, 0).flatten().tolist()
    [0.5, 0.5]
    """
    name = "local_response_norm"
    (x,), dtype = in_working_precision(name, input=input)
    if x.ndim < 3:
        raise ShapeError(f"{name}: expected at least (batch, channels, length), got {x.shape}")
    if as_int(name, size) < 1:
        raise ValueError(f"{name}: size must be positive, got {size}")
    means = mt.square(x)
    if x.size:
        squares = pad(means.flatten(2), (0, 0, size // 2, (size - 1) // 2))
        means = avg_pool2d(squares, (size, 1), 1).reshape(x.shape)
    return cast(x / (k + alpha * means) ** beta, dtype)


def _running(
    x: Tensor, dtype: DType, mean: Tensor | None, variance: Tensor | None, training: bool
) -> list[Tensor]:
    if mean is None or variance is None:
        if not training or mean is not variance:
            raise ValueError(
                "batch_norm: give both running statistics, or to use the input's own, neither"
            )
        return []
    running = [as_tensor("batch_norm", mean), as_tensor("batch_norm", variance)]
    usual = dense(x._spec.shape[1:2], dtype).on(x._spec.device)
    for role, statistic in ("running_mean", running[0]), ("running_var", running[1]):
        if statistic._spec is usual and not statistic._tracked and statistic._data.flags.writeable:
            continue
        _check_shape("batch_norm", role, statistic, x.shape[1:2], x)
        if statistic.dtype not in (dtype, dtypes.compute_dtype(dtype)):
            in_working_precision("batch_norm", input=cast(x, dtype), **{role: statistic})
        if statistic.device is not x.device:
            raise DeviceError(f"batch_norm: {role} is on {statistic.device}, not {x.device}")
        if statistic.requires_grad:
            raise AutogradError(f"batch_norm: {role} gets no gradient, so it must not require one")
        if training:
            check_writable("batch_norm", statistic)
    return running


def _track(
    running: list[Tensor], mean: Tensor, variance: Tensor, momentum: float | Tensor, unbias: float
) -> None:
    wide = [cast(statistic, mean.dtype) for statistic in running]
    rate = cast(momentum, mean.dtype) if isinstance(momentum, Tensor) else float(momentum)
    apply_in_place(
        RunningStatistics(), (0, 1), *wide, mean, variance, rate, unbias, name="batch_norm"
    )
    for statistic, moved in zip(running, wide, strict=True):
        if moved is not statistic:
            statistic.copy_(moved)


def _over_last_axes(
    name: str,
    input: Tensor,
    normalized_shape: Size,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> Tensor:
    x, shape = as_tensor(name, input), as_ints(name, normalized_shape)
    if not shape or x._spec.shape[-len(shape) :] != shape:
        raise ShapeError(
            f"{name}: an input of shape {x.shape} does not end in normalized_shape {shape}"
        )
    operands, dtype = _operands(name, x, shape, weight, bias)
    return cast(apply_many(LayerNorm(name == "layer_norm", _eps(name, eps)), *operands)[0], dtype)


def _with_channels(name: str, input: Tensor) -> Tensor:
    x = as_tensor(name, input)
    if x.ndim < 2:
        raise ShapeError(
            f"{name}: expected an input of (batch, channels, ...), got shape {x.shape}"
        )
    return x


def _eps(name: str, eps: float) -> float:
    if not eps >= 0:
        raise ValueError(f"{name}: eps must not be negative, got {eps}")
    return float(eps)


def _operands(
    name: str, x: Tensor, shape: Shape, weight: Tensor | None, bias: Tensor | None
) -> tuple[list[Tensor], DType]:
    """The input, weight and bias, with ones and zeros for any left out; and the dtype."""
    dtype = x._spec.dtype
    usual = dense(shape, dtype)
    if (
        dtype in dtypes.WIDE_REAL
        and getattr(weight, "_spec", None) is getattr(bias, "_spec", None) is usual
    ):
        return [x, weight, bias], dtype  # type: ignore[list-item]
    # A half-precision input may meet a float32 layer, since a norm is often kept in full precision.
    mixed = dtype in dtypes.HALF and weight is not None and weight.dtype is dtypes.float32
    checked, _ = of_one_dtype(name, input=None if mixed else x, weight=weight, bias=bias)
    wide = dtypes.compute_dtype(dtype)
    operands = [cast(x, wide) if x.device is CPU else x]  # a GPU's kernels widen it as they read
    operands += [cast(y, wide) for y in checked[not mixed :]]
    for place, role, given in ((1, "weight", weight), (2, "bias", bias)):
        if given is None:
            make = _kept_constant if math.prod(shape) <= _MOST_KEPT else _constant
            operands.insert(place, make(2 - place, shape, wide, x.device))
        _check_shape(name, role, operands[place], shape, x)
    return operands, dtype


def _check_shape(name: str, role: str, given: Tensor, shape: Shape, x: Tensor) -> None:
    if given._spec.shape != shape:
        raise ShapeError(
            f"{name}: an input of shape {x.shape} needs a {role} of {shape}, not {given.shape}"
        )


def _constant(value: int, shape: Shape, dtype: DType, device: Device) -> Tensor:
    return mt.full(shape, value, dtype=dtype, device=device)


_kept_constant = functools.lru_cache(maxsize=16)(_constant)
