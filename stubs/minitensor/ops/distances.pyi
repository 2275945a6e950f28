# Made from the source by tools/make_stubs.py.
"""The distance of each row of a matrix from each later row."""

from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive

def above_diagonal(n: int, device: Device) -> Tensor:
    """The pairs' places in a flat matrix. Each follows the last, but where a row starts."""

class Pdist(Primitive):
    """Euclidean distances between the columns of a float32 matrix, on the CPU."""

    def infer(self, dtype: DType, x: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...
