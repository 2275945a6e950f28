"""How the families of array ops run on a whole batch.

A rule gets the op and its operands, and returns results whose first axis is the batch's, in any
shape that has the right order of elements. They are new memory. It returns None to ask for a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from minitensor.core import dtypes
from minitensor.core.dispatch import apply, apply_in_place, apply_many
from minitensor.core.op import Elementwise, Op, Reduction
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.fft import Fourier
from minitensor.linalg.lapack import Lapack
from minitensor.linalg.solving import Solve
from minitensor.ops.arithmetic import Multiply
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
    shape: Shape  # of a sample
    size: int  # of the batch

    def stacked(self) -> Tensor:
        """With the batch's axis, even if that only repeats it."""
        x: Tensor = self.value
        return x if self.varies else x.broadcast_to((self.size, *self.shape))

    def aligned(self, ndim: int, *, whole: bool = False) -> Any:
        """So as to broadcast against a batch of samples of `ndim` axes."""
        if not (self.varies or whole):
            return self.value
        ones = (1,) * (ndim - len(self.shape))
        return self.stacked().reshape(self.size, *ones, *self.shape) if ones else self.stacked()

    def merged(self) -> Tensor:
        """With the batch's axis joined to the samples' first."""
        return self.stacked().flatten(0, 1)


class Job(NamedTuple):
    """The number of samples, and the call that each of them makes."""

    size: int
    call: Call

    def run(self, op: Op, *operands: Any) -> Sequence[Tensor]:
        """Run an op, in place if the call is."""
        if not self.call.in_place:
            return apply_many(op, *operands)
        apply_in_place(op, self.call.in_place, *operands)
        return ()


_rules: dict[type, Rule] = {}


def batches(*families: type[Op]) -> Callable[[_Rule], _Rule]:
    """Register the decorated rule for some ops, and for those derived from them."""

    def decorate(rule: _Rule) -> _Rule:
        _rules.update(dict.fromkeys(families, rule))
        return rule

    return decorate


def rule_for(call: Call) -> Rule | None:
    """The rule of the op's nearest family that has one."""
    rule = next((_rules[cls] for cls in type(call.op).__mro__ if cls in _rules), None)
    return rule if not call.in_place or rule in (_elementwise, _lookup) else None


def changed(op: _Op, **fields: Any) -> _Op:
    """The same op with other attributes."""
    return type(op)(*{**vars(op), **fields}.values())


@batches(Elementwise)
def _elementwise(job: Job, op: Elementwise, *operands: Operand) -> Results:
    if op.positional or (op.constants and operands[-1].varies):
        return None
    values = operands[:-1] if op.constants else operands
    ndim, device = max(len(x.shape) for x in values), job.call.results[0].device
    # An op that infers for itself may take its shape from any one operand.
    whole = type(op).infer is not Elementwise.infer
    aligned = []
    for x in values:
        if isinstance(x.value, Tensor) and (x.varies or whole):  # 0-d, it may be on the host
            x = x._replace(value=x.value.to(device)) if x.value.device is not device else x
            aligned.append(x.aligned(ndim, whole=whole))
        else:
            aligned.append(x.value)
    return job.run(op, *aligned, *[x.value for x in operands[len(values) :]])


@batches(Generate)
def _draw(job: Job, op: Generate, counter: Operand, *rest: Operand) -> Results:
    """The samples' places in a random stream follow one another, so they make one larger draw."""
    if any(x.varies for x in rest) or counter.value.dtype is not dtypes.uint64:
        return None
    larger = changed(op, shape=(job.size, *op.shape))
    return apply_many(larger, counter.value[0], *[x.value for x in rest])


@batches(Reduction)
def _reduction(job: Job, op: Reduction, x: Operand) -> Results:
    return apply_many(changed(op, axes=tuple([axis + 1 for axis in op.axes])), x.value)


@batches(Scan, Argsort, Fourier, Concat)
def _along_an_axis(job: Job, op: Scan | Argsort | Fourier | Concat, *operands: Operand) -> Results:
    return apply_many(changed(op, axis=op.axis + 1), *[x.stacked() for x in operands])


@batches(Move, Shares)
def on_last_axes(job: Job, op: Op, *operands: Operand) -> Results:
    """For an op that takes any leading axes, if its operands all have the same."""
    return apply_many(op, *[x.stacked() for x in operands])


@batches(Lapack)
def _matrices(job: Job, op: Lapack, *operands: Operand) -> Results:
    if len(operands) > 1 and not isinstance(op, Solve):
        return None
    ndim = max(len(x.shape) for x in operands)
    return apply_many(op, *[x.aligned(ndim) for x in operands])


@batches(Gather, Scatter)
def _lookup(job: Job, op: Lookup, x: Operand, *rest: Operand) -> Results:
    if x.varies:
        walks = 0, *[None if axis is None else axis + 1 for axis in op.walks]
        wider = changed(op, walks=walks, picks=tuple([axis + 1 for axis in op.picks]))
    else:
        wider = changed(op, walks=(None, *op.walks))
    return job.run(wider, x.value, *[_placed(y, x.value).aligned(len(op.walks)) for y in rest])


def _placed(x: Operand, beside: Tensor) -> Operand:
    return x._replace(value=x.value.to(beside.device)) if x.varies else x


@batches(Matmul)
def _matmul(job: Job, op: Matmul, a: Operand, b: Operand, *bias: Operand) -> Results:
    shape = job.call.results[0].shape
    if bias and bias[0].varies:
        if a.varies or b.varies:
            product = _product(op, a, b).reshape(job.size, *shape)
        else:
            product = apply(op, a.value, b.value)
        return [product + bias[0].aligned(len(shape))]
    return [_product(op, a, b, *[x.value for x in bias])]


def _product(op: Matmul, a: Operand, b: Operand, *bias: Tensor) -> Tensor:
    ndim = max(len(a.shape), len(b.shape))
    inner, columns = b.shape[:-3:-1] if op.transpose_b else b.shape[-2:]
    if not b.varies and len(b.shape) == 2:  # one tall matrix, times a weight
        rows = (a.value.mT if op.transpose_a else a.value).flatten(0, -2)
        return apply_many(Matmul(False, op.transpose_b), rows, b.value, *bias)[0]
    if not (a.varies or bias) and ndim == 2 and columns == 1:  # a weight, times some columns
        return apply(Matmul(False, not op.transpose_a), b.value.flatten(1), a.value)
    left, right = a.aligned(ndim), b.aligned(ndim)
    if inner == 1 and not bias:  # outer products, such as each sample's gradient of a weight
        left, right = left.mT if op.transpose_a else left, right.mT if op.transpose_b else right
        return apply(Multiply(), left, right)
    return apply_many(op, left, right, *bias)[0]


@batches(VectorProduct)
def _vector_product(job: Job, op: VectorProduct, a: Operand, b: Operand) -> Results:
    if len(a.shape) == 1:
        a = a._replace(value=a.value[..., None, :], shape=(1, *a.shape))
    if len(b.shape) == 1:
        b = b._replace(value=b.value[..., None], shape=(*b.shape, 1))
    return [_product(Matmul(False, False), a, b)]
