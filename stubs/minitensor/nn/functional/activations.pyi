# Made from the source by tools/make_stubs.py.
"""Activation functions."""

from collections.abc import Callable
from typing import Literal, TypeAlias
from minitensor.core.op import Elementwise
from minitensor.core.tensor import Tensor

Approximation: TypeAlias = Literal["none", "tanh"]
SELU_DEPTH: float = ...

def activated(function: Callable[[Tensor], Tensor], x: Tensor, inplace: bool) -> Tensor:
    """function(x), written over `x` if that is asked for."""

def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(input, 0).

    >>> nn.functional.relu(mt.tensor([-1.0, 2.0])).tolist()
    [0.0, 2.0]
    """

def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """The input where it is positive, and negative_slope * input elsewhere.

    >>> nn.functional.leaky_relu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """input * sigmoid(input).

    >>> nn.functional.silu(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

def gelu(input: Tensor, approximate: Approximation = "none") -> Tensor:
    """input * Φ(input), where Φ is the normal distribution function or its "tanh" approximation.

    >>> nn.functional.gelu(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

def _with_numbers(op: Elementwise, input: Tensor, inplace: bool, *numbers: float) -> Tensor: ...
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """The input where it is positive, and alpha * (exp(input) - 1) elsewhere.

    >>> nn.functional.elu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """The input where it is positive, and alpha * (exp(input / alpha) - 1) elsewhere.

    >>> nn.functional.celu(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """1.0507 * elu(input, 1.6733).

    >>> nn.functional.selu(mt.tensor([-100.0, 0.0])).round().tolist()
    [-2.0, 0.0]
    """

def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """The input held between two bounds. Unlike `clip`, its gradient on a bound is 0.

    >>> nn.functional.hardtanh(mt.tensor([-2.0, 0.5, 2.0])).tolist()
    [-1.0, 0.5, 1.0]
    """

def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """The input held between 0 and 6.

    >>> nn.functional.relu6(mt.tensor([-1.0, 7.0])).tolist()
    [0.0, 6.0]
    """

def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """input / 6 + 1/2, held between 0 and 1.

    >>> nn.functional.hardsigmoid(mt.tensor([-4.0, 0.0, 4.0])).tolist()
    [0.0, 0.5, 1.0]
    """

def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * hardsigmoid(input).

    >>> nn.functional.hardswish(mt.tensor([0.0, 1.5, 4.0])).tolist()
    [0.0, 1.125, 4.0]
    """

def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * input)) / beta, or the input where beta * input is above the threshold.

    >>> nn.functional.softplus(mt.tensor([-200.0, 30.0])).tolist()
    [0.0, 30.0]
    """

def logsigmoid(input: Tensor) -> Tensor:
    """log(sigmoid(input)), accurate where the sigmoid would round to 0 or 1.

    >>> nn.functional.logsigmoid(mt.tensor([-200.0])).tolist()
    [-200.0]
    """

def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * tanh(softplus(input)).

    >>> nn.functional.mish(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

def softsign(input: Tensor) -> Tensor:
    """input / (1 + |input|).

    >>> nn.functional.softsign(mt.tensor([-1.0, 3.0])).tolist()
    [-0.5, 0.75]
    """

def glu(input: Tensor, axis: int = -1) -> Tensor:
    """The first half of an axis, times the sigmoid of the second.

    >>> nn.functional.glu(mt.tensor([6.0, 0.0])).tolist()
    [3.0]
    """

def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a tensor of slopes: one in all, or one for each channel on axis 1.

    >>> nn.functional.prelu(-mt.ones(1, 2), mt.tensor([0.25, 0.5])).tolist()
    [[-0.25, -0.5]]
    """

def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """The input, with zeros where it is within ±lambd.

    >>> nn.functional.hardshrink(mt.tensor([-2.0, 0.25, 1.0])).tolist()
    [-2.0, 0.0, 1.0]
    """

def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """The input moved towards 0 by lambd, and no further than 0.

    >>> nn.functional.softshrink(mt.tensor([-2.0, 0.25, 1.0])).tolist()
    [-1.5, 0.0, 0.5]
    """

def tanhshrink(input: Tensor) -> Tensor:
    """input - tanh(input).

    >>> nn.functional.tanhshrink(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 19.0]
    """

def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """The input where it is above the threshold, and `value` elsewhere.

    >>> nn.functional.threshold(mt.tensor([1.0, 3.0]), 2, -1).tolist()
    [-1.0, 3.0]
    """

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

def softmin(input: Tensor, axis: int = -1) -> Tensor:
    """softmax(-input) along an axis.

    >>> nn.functional.softmin(mt.tensor([0.0, 1000.0])).tolist()
    [1.0, 0.0]
    """

def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, *, axis: int = -1) -> Tensor:
    """A draw from softmax(logits), smoothed at the temperature `tau` so that it has a gradient.

    With `hard` the draw is one-hot, and has the smooth one's gradient.

    >>> nn.functional.gumbel_softmax(mt.tensor([0.0, 1000.0]), hard=True).tolist()
    [0.0, 1.0]
    """

def _real(name: str, input: Tensor) -> Tensor: ...
