"""Activation functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.op import Elementwise
from minitensor.core.shapes import as_axis
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import check_real, reported_as
from minitensor.ops import activations, rectifiers
from minitensor.ops.dropout import noise
from minitensor.ops.families import cast, widened

Approximation: TypeAlias = Literal["none", "tanh"]

# The constants of Klambauer and others (2017), for which a mean of 0 and a variance of 1 persist.
_SELU_SCALE = 1.0507009873554805
SELU_DEPTH: float = _SELU_SCALE * 1.6732632423543772


def activated(function: Callable[[Tensor], Tensor], x: Tensor, inplace: bool) -> Tensor:
    """function(x), written over `x` if that is asked for."""
    return x.copy_(function(x.clone() if x.requires_grad else x)) if inplace else function(x)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(input, 0).

    >>> nn.functional.relu(mt.tensor([-1.0, 2.0])).tolist()
    [0.0, 2.0]
    """
    return activated(mt.relu, input, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """The input where it is positive, and negative_slope * input elsewhere.

    >>> nn.functional.leaky_relu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """
    return activated(lambda x: apply(activations.LeakyRelu(), x, negative_slope), input, inplace)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """input * sigmoid(input).

    >>> nn.functional.silu(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """
    return activated(lambda x: apply(activations.Silu(), x), input, inplace)


def gelu(input: Tensor, approximate: Approximation = "none") -> Tensor:
    """input * Φ(input), where Φ is the normal distribution function or its "tanh" approximation.

    >>> nn.functional.gelu(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    return apply(activations.Gelu() if approximate == "none" else activations.GeluTanh(), input)


def _with_numbers(op: Elementwise, input: Tensor, inplace: bool, *numbers: float) -> Tensor:
    return activated(lambda x: apply(op, x, *map(float, numbers)), input, inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """The input where it is positive, and alpha * (exp(input) - 1) elsewhere.

    >>> nn.functional.elu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """
    return _with_numbers(rectifiers.Elu(), input, inplace, 1, alpha, 1)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """The input where it is positive, and alpha * (exp(input / alpha) - 1) elsewhere.

    >>> nn.functional.celu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """
    if not alpha:
        raise ValueError("celu: alpha must not be 0")
    return _with_numbers(rectifiers.Elu(), input, inplace, 1, alpha, 1 / alpha)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """1.0507 * elu(input, 1.6733).

    >>> nn.functional.selu(mt.tensor([-100.0, 0.0])).round().tolist()
    [-2.0, 0.0]
    """
    return _with_numbers(rectifiers.Elu(), input, inplace, _SELU_SCALE, SELU_DEPTH, 1)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """The input held between two bounds. Unlike `clip`, its gradient on a bound is 0.

    >>> nn.functional.hardtanh(mt.tensor([-2.0, 0.5, 2.0])).tolist()
    [-1.0, 0.5, 1.0]
    """
    if not min_val <= max_val:
        raise ValueError(f"hardtanh: min_val, {min_val}, must not be above max_val, {max_val}")
    return _with_numbers(rectifiers.Hardtanh(), input, inplace, min_val, max_val)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """The input held between 0 and 6.

    >>> nn.functional.relu6(mt.tensor([-1.0, 7.0])).tolist()
    [0.0, 6.0]
    """
    return hardtanh(input, 0.0, 6.0, inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """input / 6 + 1/2, held between 0 and 1.

    >>> nn.functional.hardsigmoid(mt.tensor([-4.0, 0.0, 4.0])).tolist()
    [0.0, 0.5, 1.0]
    """
    return _with_numbers(rectifiers.Hardsigmoid(), input, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * hardsigmoid(input).

    >>> nn.functional.hardswish(mt.tensor([0.0, 1.5, 4.0])).tolist()
    [0.0, 1.125, 4.0]
    """
    return _with_numbers(rectifiers.Hardswish(), input, inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * input)) / beta, or the input where beta * input is above the threshold.

    >>> nn.functional.softplus(mt.tensor([-200.0, 30.0])).tolist()
    [0.0, 30.0]
    """
    if not beta:
        raise ValueError("softplus: beta must not be 0")
    return _with_numbers(rectifiers.Softplus(), input, False, beta, threshold)


def logsigmoid(input: Tensor) -> Tensor:
    """log(sigmoid(input)), accurate where the sigmoid would round to 0 or 1.

    >>> nn.functional.logsigmoid(mt.tensor([-200.0])).tolist()
    [-200.0]
    """
    return softplus(input, -1.0, math.inf)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * tanh(softplus(input)).

    >>> nn.functional.mish(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """
    return _with_numbers(rectifiers.Mish(), input, inplace)


def softsign(input: Tensor) -> Tensor:
    """input / (1 + |input|).

    >>> nn.functional.softsign(mt.tensor([-1.0, 3.0])).tolist()
    [-0.5, 0.75]
    """
    return apply(rectifiers.Softsign(), input)


def glu(input: Tensor, axis: int = -1) -> Tensor:
    """The first half of an axis, times the sigmoid of the second.

    >>> nn.functional.glu(mt.tensor([6.0, 0.0])).tolist()
    [3.0]
    """
    x, dtype = widened(as_tensor("glu", input))
    length = x.shape[as_axis("glu", axis, x.ndim)]
    if length % 2:
        raise ShapeError(f"glu: axis {axis} of shape {x.shape} cannot be halved")
    values, gates = mt.split(x, [length // 2] * 2, axis)
    return cast(values * mt.sigmoid(gates), dtype)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a tensor of slopes: one in all, or one for each channel on axis 1.

    >>> nn.functional.prelu(-mt.ones(1, 2), mt.tensor([0.25, 0.5])).tolist()
    [[-0.25, -0.5]]
    """
    x, weight = as_tensor("prelu", input), as_tensor("prelu", weight)
    if weight.ndim > 1 or (weight.size != 1 and weight.shape != x.shape[1:2]):
        raise ShapeError(
            f"prelu: a weight of shape {weight.shape} does not suit an input of shape {x.shape}; "
            "give one slope, or one for each channel on axis 1"
        )
    if x.dtype is not weight.dtype and x.dtype in dtypes.FLOATING:
        raise DTypeError(
            f"prelu: the input is {x.dtype} but the weight is {weight.dtype}; cast it with "
            f"astype(mt.{weight.dtype}), or the model with to(mt.{x.dtype})"
        )
    shape = () if weight.size == 1 else weight.shape + (1,) * (x.ndim - 2)
    return apply(activations.LeakyRelu(), x, weight.reshape(shape))


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """The input, with zeros where it is within ±lambd.

    >>> nn.functional.hardshrink(mt.tensor([-2.0, 0.25, 1.0])).tolist()
    [-2.0, 0.0, 1.0]
    """
    x = _real("hardshrink", input)
    return apply(rectifiers.Outside(), x, x.detach(), -lambd, lambd, 0.0)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """The input moved towards 0 by lambd, and no further than 0.

    >>> nn.functional.softshrink(mt.tensor([-2.0, 0.25, 1.0])).tolist()
    [-1.5, 0.0, 0.5]
    """
    if not lambd >= 0:
        raise ValueError(f"softshrink: lambd must not be negative, got {lambd}")
    return apply(rectifiers.Softshrink(), _real("softshrink", input), -lambd, lambd)


def tanhshrink(input: Tensor) -> Tensor:
    """input - tanh(input).

    >>> nn.functional.tanhshrink(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 19.0]
    """
    x, dtype = widened(as_tensor("tanhshrink", input))
    return cast(x - mt.tanh(x), dtype)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """The input where it is above the threshold, and `value` elsewhere.

    >>> nn.functional.threshold(mt.tensor([1.0, 3.0]), 2, -1).tolist()
    [-1.0, 3.0]
    """

    def replaced(x: Tensor) -> Tensor:
        if x.dtype in dtypes.REAL and {type(threshold), type(value)} <= {int, float}:
            return apply(rectifiers.Outside(), x, x.detach(), -math.inf, threshold, value)
        return mt.masked_fill(x, x <= threshold, value)

    x = as_tensor("threshold", input)
    with reported_as("threshold"):
        return activated(replaced, x, inplace)


def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """`leaky_relu` with slopes drawn evenly between two bounds; unless `training`, their mean.

    >>> nn.functional.rrelu(mt.tensor([-4.0, 4.0]), 0.0, 0.5).tolist()
    [-1.0, 4.0]
    """
    x = _real("rrelu", input)
    if not lower <= upper:
        raise ValueError(f"rrelu: lower, {lower}, must not be above upper, {upper}")
    if not training:
        return leaky_relu(x, (lower + upper) / 2, inplace)
    slopes = cast(lower + (upper - lower) * noise(x.shape, x), x.dtype)
    return activated(lambda x: apply(activations.LeakyRelu(), x, slopes), x, inplace)


def softmin(input: Tensor, axis: int = -1) -> Tensor:
    """softmax(-input) along an axis.

    >>> nn.functional.softmin(mt.tensor([0.0, 1000.0])).tolist()
    [1.0, 0.0]
    """
    x, dtype = widened(as_tensor("softmin", input))
    with reported_as("softmin"):
        return cast(mt.softmax(-x, axis), dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, *, axis: int = -1) -> Tensor:
    """A draw from softmax(logits), smoothed at the temperature `tau` so that it has a gradient.

    With `hard` the draw is one-hot, and has the smooth one's gradient.

    >>> nn.functional.gumbel_softmax(mt.tensor([0.0, 1000.0]), hard=True).tolist()
    [0.0, 1.0]
    """
    x, dtype = widened(_real("gumbel_softmax", logits))
    axis = as_axis("gumbel_softmax", axis, x.ndim)
    if not tau > 0:
        raise ValueError(f"gumbel_softmax: tau must be positive, got {tau}")
    u = mt.clip(noise(x.shape, x), mt.finfo(x.dtype).smallest_normal)
    soft = mt.softmax((x - mt.log(-mt.log(u))) / tau, axis)
    if not hard:
        return cast(soft, dtype)
    classes = mt.arange(x.shape[axis], device=x.device).reshape(-1, *[1] * (x.ndim - axis - 1))
    return cast((soft - soft.detach()) + (classes == mt.argmax(soft, axis, keepdims=True)), dtype)


def _real(name: str, input: Tensor) -> Tensor:
    x = as_tensor(name, input)
    check_real(name, "input", x.dtype)
    return x
