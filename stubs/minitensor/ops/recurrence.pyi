# Made from the source by tools/make_stubs.py.
"""One step of a recurrent cell. After its matrix products, it is one kernel each way.

The arithmetic of a gradient is written once, for numbers and for tensors alike. Compiled, it is
the fused kernel; run on tensors, it is recorded, and so gives gradients of gradients.
"""

from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

Cell: TypeAlias = Literal["tanh", "relu", "gru", "lstm"]
GATES: dict[Cell, int] = ...

class StateWeights(NamedTuple):
    """Those of a cell's weights that meet its state."""

    weight: Tensor
    bias: Tensor | None
    projection: Tensor | None

def step(cell: Cell, gates: Tensor, h: Tensor, c: Tensor, w: StateWeights) -> tuple[Tensor, Tensor]:
    """The next h and c, given the input's part of the gates.

    h goes through the weight, and c is what each unit carries for itself. In a GRU they are equal,
    and the plain cells carry nothing, so their c stays as it is.
    """

class Fused(Elementwise):
    """A formula with several results, each like the last operand, which is the state."""

    results: ClassVar[int]

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...

class Step(Fused):
    """The kernel takes each gate by itself. The history takes them as they come, side by side.

    So the views of the gates cost no nodes, and their gradients need not be summed into one.
    """

    def run(self, *operands: Tensor) -> tuple[Tensor, ...]:
        """The new states, from the matrices of gates and, last, the old state."""

def _gates(operands: list[Tensor]) -> list[Tensor]:
    """The operands, with each but the last cut into gates as wide as that one."""

class LstmStep(Step):
    @staticmethod
    def scalar(i: Scalar, f: Scalar, g: Scalar, o: Scalar, c: Scalar) -> tuple[Scalar, Scalar]: ...
    def vjp(self, grads: tuple[Tensor | None, ...], out: Any, *operands: Tensor) -> Gradients: ...

def lstm_shares(
    dh: Any, dc: Any, i: Any, f: Any, g: Any, o: Any, c: Any, shown: Any
) -> tuple[Any, ...]:
    """The gradients, from the gates after their activations and the tanh of the new cell."""

class LstmStepGrad(Fused):
    @staticmethod
    def scalar(
        dh: Scalar, dc: Scalar, i: Scalar, f: Scalar, g: Scalar, o: Scalar, c: Scalar
    ) -> tuple[Scalar, ...]: ...

class GruStep(Step):
    """The gates from the input come first, and then those from the state."""

    @staticmethod
    def scalar(
        xr: Scalar, xz: Scalar, xn: Scalar, hr: Scalar, hz: Scalar, hn: Scalar, h: Scalar
    ) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients: ...

def gru_shares(grad: Any, r: Any, z: Any, n: Any, hn: Any, h: Any) -> tuple[Any, ...]: ...

class GruStepGrad(Fused):
    @staticmethod
    def scalar(
        dh: Scalar,
        xr: Scalar,
        xz: Scalar,
        xn: Scalar,
        hr: Scalar,
        hz: Scalar,
        hn: Scalar,
        h: Scalar,
    ) -> tuple[Scalar, ...]: ...
