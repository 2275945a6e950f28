# Made from the source by tools/make_stubs.py.
"""Pooling over the last two axes."""

from typing import NamedTuple
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Pair, Primitive

class Windows(NamedTuple):
    """The windows along one axis. With a `kernel` of 0 they adapt, to cover the axis evenly."""

    length: int
    number: int
    kernel: int = ...
    stride: int = ...
    padding: int = ...
    dilation: int = ...

    def places(self, window: int) -> range:
        """The positions on the axis that a window covers."""

class Pool(Primitive):
    rows: Windows
    columns: Windows

class MaxPool(Pool):
    """Each window's first largest value, or its last NaN; and, as int32, its place in the plane."""

    def infer(self, dtype: DType, x: Spec) -> tuple[Spec, ...]: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, places: Tensor) -> Gradients: ...

class MaxPoolGrad(Pool):
    """Zeros, with each window's gradient added at the place that MaxPool found."""

    def infer(self, dtype: DType, grad: Spec, places: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, places: Tensor) -> Gradients: ...

class AveragePool(Pool):
    """Each window's sum over a divisor; or, if `spreads`, the transpose of that: its gradient."""

    counts_padding: bool
    divisor: int
    spreads: bool

    def size(self) -> Pair: ...
    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...
