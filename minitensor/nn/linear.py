"""The fully connected layer."""

from __future__ import annotations

import minitensor as mt
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.module import Module
from minitensor.nn.parameter import Parameter


class Linear(Module):
    """x @ weight.T + bias, over the last axis. Both start uniform within ±1/√in_features."""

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
    ) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = Parameter(mt.empty(out_features, in_features, dtype=dtype, device=device))
        self.bias = Parameter(mt.empty(out_features, dtype=dtype, device=device)) if bias else None
        self.reset_parameters()

    @no_grad()
    def reset_parameters(self) -> None:
        """Draw the parameters afresh."""
        bound = self.in_features**-0.5 if self.in_features else 0.0
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                centre = 0.5 + 0.5j if mt.isdtype(parameter.dtype, "complex floating") else 0.5
                parameter.copy_(
                    (
                        mt.rand(parameter.shape, dtype=parameter.dtype, device=parameter.device)
                        - centre
                    )
                    * (2 * bound)
                )

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"
