# Made from the source by tools/make_stubs.py.
"""Attention, in blocks, so that the matrix of scores is never held whole."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Transform
from minitensor.core.shapes import Shape
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive
from minitensor.scalar_math import Scalar

def survives(position: Scalar, counter: Scalar, threshold: Scalar) -> Scalar:
    """Whether dropout keeps the weight at a position, in row-major order, among all the scores."""

class Attending(Primitive):
    """The first operands are the query, key, value, mask and counter, of any strides.

    The mask is added to the scores. All but the last two axes of these four broadcast. The mask is
    there only if `masked`, and the counter, of the random stream, only if there is `dropout`.
    The mask keeps its dtype: that of the others, or the one in which they are computed.
    """

    scale: float
    causal: bool
    masked: bool
    dropout: float

    def transform_of(self, index: int) -> Transform: ...
    def by_value(self, operand: Spec, is_last: bool) -> bool: ...
    def batch(self, operands: tuple[Spec, ...]) -> Shape: ...
    def threshold(self) -> int:
        """What `survives` takes."""

    def boost(self) -> float:
        """The factor for the weights that dropout keeps."""

class Attention(Attending):
    """softmax(scale * query @ key.mT + mask) @ value, with zeros for a row that sees no key.

    The by-products are each row's largest score, and 1 / sum(exp(score - largest)). For a row that
    sees no key both are 0. They are in at least float32.
    """

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
    def definition(self, query: Tensor, key: Tensor, value: Tensor, *rest: Tensor) -> Tensor: ...
    def vjp(self, grad: Tensor, out: Tensor, *operands: Tensor) -> Gradients: ...

class AttentionGrad(Attending):
    """After Attention's operands come its by-products, its result, and that result's gradient.

    These are the gradients of the query, key and value, each with the whole batch's axes.
    """

    def transform_of(self, index: int) -> Transform: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
