# Made from the source by tools/make_stubs.py.
"""The fully connected layers."""

from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter

class Linear(Module):
    """x @ weight.T + bias, over the last axis. Both start uniform within ±1/√in_features.

    >>> nn.Linear(3, 8)(mt.ones(2, 5, 3)).shape
    (2, 5, 8)
    """

    in_features: int
    out_features: int
    weight: Parameter
    bias: Parameter | None

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Draw the parameters afresh."""

    def forward(self, input: Tensor) -> Tensor: ...
    def extra_repr(self) -> str: ...

class Bilinear(Module):
    """x1 @ weight[k] @ x2 + bias[k] for each output k. Both start uniform within ±1/√in1_features.

    >>> nn.Bilinear(2, 3, 4)(mt.ones(5, 2), mt.ones(5, 3)).shape
    (5, 4)
    """

    in1_features: int
    in2_features: int
    out_features: int
    weight: Parameter
    bias: Parameter | None

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Draw the parameters afresh."""

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor: ...
    def extra_repr(self) -> str: ...
