# Made from the source by tools/make_stubs.py.
"""How the families of array ops run on a whole batch.

A rule gets the op and its operands, and returns results whose first axis is the batch's, in any
shape that has the right order of elements. They are new memory. It returns None to ask for a loop.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar
from minitensor.core.op import Elementwise, Op, Reduction
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.fft import Fourier
from minitensor.linalg.lapack import Lapack
from minitensor.ops.casting import Move
from minitensor.ops.creation import Generate
from minitensor.ops.gathering import Gather, Lookup, Scatter
from minitensor.ops.joining import Concat
from minitensor.ops.matmul import Matmul, VectorProduct
from minitensor.ops.scans import Scan
from minitensor.ops.sorting import Argsort
from minitensor.ops.weighted import Shares

Results: TypeAlias = Sequence[Tensor] | None
Rule: TypeAlias = Callable[..., Results]
_Op = TypeVar("_Op", bound=Op)
_Rule = TypeVar("_Rule", bound=Rule)

class Operand(NamedTuple):
    """A whole batch, if it `varies`; or else the tensor or number that all samples share."""

    value: Any
    varies: bool
    shape: Shape
    size: int

    def stacked(self) -> Tensor:
        """With the batch's axis, even if that only repeats it."""

    def aligned(self, ndim: int, *, whole: bool = False) -> Any:
        """So as to broadcast against a batch of samples of `ndim` axes."""

    def merged(self) -> Tensor:
        """With the batch's axis joined to the samples' first."""

class Job(NamedTuple):
    """The number of samples, and the call that each of them makes."""

    size: int
    call: Call

    def run(self, op: Op, *operands: Any) -> Sequence[Tensor]:
        """Run an op, in place if the call is."""

_rules: dict[type, Rule] = ...

def batches(*families: type[Op]) -> Callable[[_Rule], _Rule]:
    """Register the decorated rule for some ops, and for those derived from them."""

def rule_for(call: Call) -> Rule | None:
    """The rule of the op's nearest family that has one."""

def changed(op: _Op, **fields: Any) -> _Op:
    """The same op with other attributes."""

@batches(Elementwise)
def _elementwise(job: Job, op: Elementwise, *operands: Operand) -> Results: ...
@batches(Generate)
def _draw(job: Job, op: Generate, counter: Operand, *rest: Operand) -> Results:
    """The samples' places in a random stream follow one another, so they make one larger draw."""

@batches(Reduction)
def _reduction(job: Job, op: Reduction, x: Operand) -> Results: ...
@batches(Scan, Argsort, Fourier, Concat)
def _along_an_axis(
    job: Job, op: Scan | Argsort | Fourier | Concat, *operands: Operand
) -> Results: ...
@batches(Move, Shares)
def on_last_axes(job: Job, op: Op, *operands: Operand) -> Results:
    """For an op that takes any leading axes, if its operands all have the same."""

@batches(Lapack)
def _matrices(job: Job, op: Lapack, *operands: Operand) -> Results: ...
@batches(Gather, Scatter)
def _lookup(job: Job, op: Lookup, x: Operand, *rest: Operand) -> Results: ...
def _placed(x: Operand, beside: Tensor) -> Operand: ...
@batches(Matmul)
def _matmul(job: Job, op: Matmul, a: Operand, b: Operand, *bias: Operand) -> Results: ...
def _product(op: Matmul, a: Operand, b: Operand, *bias: Tensor) -> Tensor: ...
@batches(VectorProduct)
def _vector_product(job: Job, op: VectorProduct, a: Operand, b: Operand) -> Results: ...
