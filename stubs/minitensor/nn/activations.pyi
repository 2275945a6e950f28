# Made from the source by tools/make_stubs.py.
"""Activation functions as modules."""

from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.functional import Approximation
from minitensor.nn.layer import Layer
from minitensor.nn.parameter import Parameter

class _InPlace(Layer):
    """An activation that can write its result over its input."""

    inplace: bool

    def __init__(self, inplace: bool = False) -> None: ...

class ReLU(_InPlace):
    """max(x, 0).

    >>> nn.ReLU()(mt.tensor([-1.0, 2.0])).tolist()
    [0.0, 2.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class LeakyReLU(Layer):
    """x where it is positive, and negative_slope * x elsewhere.

    >>> nn.LeakyReLU()(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

    negative_slope: float
    inplace: bool

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class SiLU(_InPlace):
    """x * sigmoid(x).

    >>> nn.SiLU()(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class GELU(Layer):
    """x * Φ(x), where Φ is the normal distribution function or its "tanh" approximation.

    >>> nn.GELU()(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

    approximate: Approximation

    def __init__(self, approximate: Approximation = "none") -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class Sigmoid(Layer):
    """1 / (1 + exp(-x)).

    >>> nn.Sigmoid()(mt.tensor([0.0, 20.0])).tolist()
    [0.5, 1.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Tanh(Layer):
    """The hyperbolic tangent.

    >>> nn.Tanh()(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 1.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class _AlongAxis(Layer):
    axis: int

    def __init__(self, axis: int = -1) -> None: ...

class Softmax(_AlongAxis):
    """exp(x) / sum(exp(x)) along an axis.

    >>> nn.Softmax()(mt.tensor([3.0, 3.0])).tolist()
    [0.5, 0.5]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class LogSoftmax(_AlongAxis):
    """log(softmax(x)) along an axis.

    >>> nn.LogSoftmax()(mt.tensor([0.0, -200.0])).tolist()
    [0.0, -200.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Softmin(_AlongAxis):
    """softmax(-x) along an axis.

    >>> nn.Softmin()(mt.tensor([0.0, 1000.0])).tolist()
    [1.0, 0.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Softmax2d(Layer):
    """The softmax over the channels of each pixel, in (N, C, H, W) or (C, H, W).

    >>> nn.Softmax2d()(mt.ones(2, 1, 1)).flatten().tolist()
    [0.5, 0.5]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class ReLU6(_InPlace):
    """x held between 0 and 6.

    >>> nn.ReLU6()(mt.tensor([-1.0, 7.0])).tolist()
    [0.0, 6.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class SELU(_InPlace):
    """The scaled ELU that keeps activations near a mean of 0 and a variance of 1.

    >>> nn.SELU()(mt.tensor([-100.0, 0.0])).round().tolist()
    [-2.0, 0.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Mish(_InPlace):
    """x * tanh(softplus(x)).

    >>> nn.Mish()(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 20.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Hardsigmoid(_InPlace):
    """x / 6 + 1/2, held between 0 and 1.

    >>> nn.Hardsigmoid()(mt.tensor([-4.0, 0.0, 4.0])).tolist()
    [0.0, 0.5, 1.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Hardswish(_InPlace):
    """x * hardsigmoid(x).

    >>> nn.Hardswish()(mt.tensor([0.0, 1.5, 4.0])).tolist()
    [0.0, 1.125, 4.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class LogSigmoid(Layer):
    """log(sigmoid(x)).

    >>> nn.LogSigmoid()(mt.tensor([-200.0])).tolist()
    [-200.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Softsign(Layer):
    """x / (1 + |x|).

    >>> nn.Softsign()(mt.tensor([-1.0, 3.0])).tolist()
    [-0.5, 0.75]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class _Exponential(Layer):
    alpha: float
    inplace: bool

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None: ...

class ELU(_Exponential):
    """x where it is positive, and alpha * (exp(x) - 1) elsewhere.

    >>> nn.ELU()(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class CELU(_Exponential):
    """x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere.

    >>> nn.CELU()(mt.tensor([-100.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Hardtanh(Layer):
    """x held between two bounds.

    >>> nn.Hardtanh()(mt.tensor([-2.0, 0.5, 2.0])).tolist()
    [-1.0, 0.5, 1.0]
    """

    min_val: float
    max_val: float
    inplace: bool

    def __init__(
        self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class Softplus(Layer):
    """log(1 + exp(beta * x)) / beta, or x itself where beta * x is above the threshold.

    >>> nn.Softplus()(mt.tensor([-200.0, 30.0])).tolist()
    [0.0, 30.0]
    """

    beta: float
    threshold: float

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class GLU(_AlongAxis):
    """The first half of an axis, times the sigmoid of the second.

    >>> nn.GLU()(mt.tensor([6.0, 0.0])).tolist()
    [3.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class PReLU(Layer):
    """A LeakyReLU that learns its slope: one in all, or one for each channel.

    >>> nn.PReLU()(mt.tensor([-4.0, 2.0])).tolist()
    [-1.0, 2.0]
    """

    num_parameters: int
    init: float
    weight: Parameter

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Set the slopes to `init`."""

    def forward(self, input: Tensor) -> Tensor: ...

class RReLU(Layer):
    """A LeakyReLU whose slopes are drawn between two bounds in training, and else are their mean.

    >>> nn.RReLU(0.0, 0.5).eval()(mt.tensor([-4.0, 4.0])).tolist()
    [-1.0, 4.0]
    """

    lower: float
    upper: float
    inplace: bool

    def __init__(
        self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class Threshold(Layer):
    """x where it is above the threshold, and `value` elsewhere.

    >>> nn.Threshold(2, -1)(mt.tensor([1.0, 3.0])).tolist()
    [-1.0, 3.0]
    """

    threshold: float
    value: float
    inplace: bool

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class _Shrink(Layer):
    lambd: float

    def __init__(self, lambd: float = 0.5) -> None: ...

class Hardshrink(_Shrink):
    """x, with zeros where it is within ±lambd.

    >>> nn.Hardshrink()(mt.tensor([0.25, 2.0])).tolist()
    [0.0, 2.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Softshrink(_Shrink):
    """x moved towards 0 by lambd, and no further than 0.

    >>> nn.Softshrink()(mt.tensor([0.25, 2.0])).tolist()
    [0.0, 1.5]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Tanhshrink(Layer):
    """x - tanh(x).

    >>> nn.Tanhshrink()(mt.tensor([0.0, 20.0])).tolist()
    [0.0, 19.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...
