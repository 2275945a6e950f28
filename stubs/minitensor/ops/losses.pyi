# Made from the source by tools/make_stubs.py.
"""The ops of losses that must look at their operands' values, as they do inside their kernels."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive
from minitensor.scalar_math import Scalar

class CheckLabel(Elementwise):
    """Class labels as int64, with 0 for the one that is ignored; or an IndexError."""

    caller: str

    @staticmethod
    def scalar(label: Scalar, classes: Scalar, ignored: Scalar) -> Scalar: ...
    def fault(self, labels: Array, classes: Array, ignored: Array) -> IndexError: ...
    def numpy(self, labels: Array, classes: Array, ignored: Array) -> Array: ...
    def _outside(self, labels: Array, classes: Array, ignored: Array) -> Array: ...
    def result_dtype(self, dtype: DType) -> DType: ...

class Nll(Primitive):
    """Minus the sum or the mean of each row's value at its int64 label, on the CPU."""

    ignore_index: int
    mean: bool

    def infer(self, dtype: DType, x: Spec, labels: Spec) -> Spec: ...
    def fault(self, x: Array, labels: Array) -> IndexError: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, labels: Tensor) -> Gradients: ...

class NllGrad(Primitive):
    """The adjoint of a loss, which is linear: zeros, with a share of `grad` at each label."""

    loss: Nll
    classes: int

    def infer(self, dtype: DType, grad: Spec, labels: Spec) -> Spec: ...
    def vjp(self, grad: Tensor, out: Tensor, first: Tensor, labels: Tensor) -> Gradients: ...

def _weighed(share: Scalar, loss: Scalar) -> Scalar: ...

class Weigh(Elementwise):
    """share * loss, where a share of 0 gives 0 even of an infinite loss."""

    def numpy(self, share: Array, loss: Array) -> Array: ...
    def vjp(self, grad: Tensor, out: Tensor, share: Tensor, loss: Tensor) -> Gradients: ...

def weigh(share: Tensor, loss: Tensor) -> Tensor: ...

class Huber(Elementwise):
    """Huber's loss of x - y, with its bend at `delta`, over a divisor."""

    @staticmethod
    def scalar(x: Scalar, y: Scalar, delta: Scalar, divisor: Scalar) -> Scalar: ...
    def numpy(self, x: Array, y: Array, delta: Array, divisor: Array) -> Array: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor, delta: Tensor, divisor: Tensor
    ) -> Gradients: ...

class OneHot(Elementwise):
    @staticmethod
    def scalar(label: Scalar, place: Scalar) -> Scalar: ...

class BinaryCrossEntropy(Elementwise):
    @staticmethod
    def scalar(p: Scalar, y: Scalar) -> Scalar: ...
    def fault(self, p: Array, y: Array) -> ValueError: ...
    def vjp(self, grad: Tensor, out: Tensor, p: Tensor, y: Tensor) -> Gradients: ...

class Logistic(Elementwise):
    """-yes log(sigmoid(x)) - no log(sigmoid(-x)). A share of 0 gives 0, as in `Weigh`."""

    @staticmethod
    def scalar(x: Scalar, yes: Scalar, no: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, yes: Tensor, no: Tensor) -> Gradients: ...

class LogisticSlope(Elementwise):
    """The derivative of `Logistic` in x."""

    @staticmethod
    def scalar(x: Scalar, yes: Scalar, no: Scalar) -> Scalar: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, yes: Tensor, no: Tensor) -> Gradients: ...
