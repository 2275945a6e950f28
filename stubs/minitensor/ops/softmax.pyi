# Made from the source by tools/make_stubs.py.
"""Softmax, log-softmax and cross-entropy. Their kernels work on contiguous rows."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

class RowWise(Op):
    """Softmax and its logarithm are compiled at every size: NumPy would take seven calls."""

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> Spec: ...

class Softmax(RowWise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class SoftmaxGrad(RowWise):
    """Softmax's gradient rule in one pass, for when it need not be differentiated."""

    def numpy(self, grad: Array, out: Array) -> Array: ...

class LogSoftmax(RowWise):
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients: ...

class LogSoftmaxGrad(RowWise):
    """LogSoftmax's gradient rule in one pass, for when it need not be differentiated."""

    def numpy(self, grad: Array, out: Array) -> Array: ...

def _along(op: RowWise, x: Tensor, axis: int) -> Tensor: ...
def _rows(op: RowWise, x: Tensor, axis: int, ndim: int) -> Tensor: ...
def softmax(x: Tensor, /, axis: int = -1) -> Tensor:
    """exp(x) / sum(exp(x)) along an axis, without overflow.

    >>> mt.softmax(mt.tensor([1000.0, 1000.0]))
    tensor([0.5, 0.5], shape=(2,), dtype=float32)
    """

def log_softmax(x: Tensor, /, axis: int = -1) -> Tensor:
    """log(softmax(x)) along an axis, accurate where the softmax would underflow."""

class Labelled(Op):
    """An op on rows of logits and an int64 class label for each.

    The losses, and so their gradient, are in at least float32.
    """

    ignore_index: int
    mean: bool

    def fault(self, logits: Array, labels: Array, *rest: Array) -> IndexError: ...

class CrossEntropy(Labelled):
    """Each row's loss, which is 0 if it is ignored; or the mean over the rows that are not."""

    def infer(self, dtype: DType, logits: Spec, labels: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor) -> Gradients: ...

class HalfCrossEntropy(CrossEntropy):
    """For a GPU, which reads half-precision logits as they lie. Autocast leaves this name alone."""

class CrossEntropyGrad(Labelled):
    """softmax(logits) - one_hot(labels), times each row's share of `grad`; 0 in ignored rows."""

    def infer(self, dtype: DType, logits: Spec, labels: Spec, grad: Spec) -> Spec: ...
    def vjp(
        self, grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor, first: Tensor
    ) -> Gradients: ...
