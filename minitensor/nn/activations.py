"""Activation functions as modules."""

from __future__ import annotations

from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional import Approximation
from minitensor.nn.module import Module


class _Activation(Module):
    def extra_repr(self) -> str:
        return ", ".join(
            f"{key}={value!r}"
            for key, value in vars(self).items()
            if key != "training" and value is not False
        )


class ReLU(_Activation):
    """max(x, 0)."""

    inplace: bool

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return functional.relu(input, self.inplace)


class LeakyReLU(_Activation):
    """x where it is positive, and negative_slope * x elsewhere."""

    negative_slope: float
    inplace: bool

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope = negative_slope
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return functional.leaky_relu(input, self.negative_slope, self.inplace)


class SiLU(_Activation):
    """x * sigmoid(x)."""

    inplace: bool

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return functional.silu(input, self.inplace)


class GELU(_Activation):
    """x * Φ(x), where Φ is the normal distribution function or its "tanh" approximation."""

    approximate: Approximation

    def __init__(self, approximate: Approximation = "none") -> None:
        self.approximate = approximate

    def forward(self, input: Tensor) -> Tensor:
        return functional.gelu(input, self.approximate)


class Sigmoid(_Activation):
    """1 / (1 + exp(-x))."""

    def forward(self, input: Tensor) -> Tensor:
        return functional.sigmoid(input)


class Tanh(_Activation):
    """The hyperbolic tangent."""

    def forward(self, input: Tensor) -> Tensor:
        return functional.tanh(input)


class Softmax(_Activation):
    """exp(x) / sum(exp(x)) along an axis."""

    axis: int

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def forward(self, input: Tensor) -> Tensor:
        return functional.softmax(input, self.axis)


class LogSoftmax(_Activation):
    """log(softmax(x)) along an axis."""

    axis: int

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def forward(self, input: Tensor) -> Tensor:
        return functional.log_softmax(input, self.axis)
