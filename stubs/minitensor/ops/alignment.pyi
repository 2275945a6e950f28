# Made from the source by tools/make_stubs.py.
"""Connectionist temporal classification: the loss of labels that are not aligned with frames."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive

class Aligning(Primitive):
    """The operands are (frames, N, classes), the labels, and each sample's numbers of both.

    All have been checked. A sample's states are its labels with a blank before and after each.
    """

    blank: int

class Ctc(Aligning):
    """Each sample's loss; and the log-probability of each state after each frame."""

    def infer(self, dtype: DType, x: Spec, labels: Spec, *counts: Spec) -> tuple[Spec, Spec]: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, *rest: Tensor) -> Gradients: ...

class CtcGrad(Aligning):
    """The last operands are Ctc's table and the gradient of its losses."""

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> Spec: ...

def ctc(x: Tensor, labels: Tensor, durations: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """Each sample's loss."""

def _by_steps(
    x: Tensor, labels: Tensor, durations: Tensor, lengths: Tensor, blank: int
) -> Tensor: ...
