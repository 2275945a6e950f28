# Made from the source by tools/make_stubs.py.
"""Activation functions as modules."""

from minitensor.core.tensor import Tensor
from minitensor.nn.functional import Approximation
from minitensor.nn.module import Module

class _Activation(Module):
    def extra_repr(self) -> str: ...

class ReLU(_Activation):
    """max(x, 0)."""

    inplace: bool

    def __init__(self, inplace: bool = False) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class LeakyReLU(_Activation):
    """x where it is positive, and negative_slope * x elsewhere."""

    negative_slope: float
    inplace: bool

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class SiLU(_Activation):
    """x * sigmoid(x)."""

    inplace: bool

    def __init__(self, inplace: bool = False) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class GELU(_Activation):
    """x * Φ(x), where Φ is the normal distribution function or its "tanh" approximation."""

    approximate: Approximation

    def __init__(self, approximate: Approximation = "none") -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class Sigmoid(_Activation):
    """1 / (1 + exp(-x))."""

    def forward(self, input: Tensor) -> Tensor: ...

class Tanh(_Activation):
    """The hyperbolic tangent."""

    def forward(self, input: Tensor) -> Tensor: ...

class Softmax(_Activation):
    """exp(x) / sum(exp(x)) along an axis."""

    axis: int

    def __init__(self, axis: int = -1) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class LogSoftmax(_Activation):
    """log(softmax(x)) along an axis."""

    axis: int

    def __init__(self, axis: int = -1) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...
