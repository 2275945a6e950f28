# Made from the source by tools/make_stubs.py.
"""Normalisation: (x - mean) / sqrt(variance + eps) * weight + bias, over sets of elements.

Beside the result, a norm gives each set's mean and its scale, which is 1 / sqrt(variance + eps).
On a GPU x may be in half precision beside float32 weights. Then the result and x's gradient are.
"""

from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise, Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive
from minitensor.scalar_math import Scalar

def _standardised(x: Tensor, axes: tuple[int, ...], eps: float, centred: bool = True) -> Tensor: ...

class LayerNorm(Primitive):
    """Each set spans the last axes, as the weight and bias do. Not `centred`, the mean is 0."""

    centred: bool
    eps: float

    def infer(self, dtype: DType, x: Spec, weight: Spec, bias: Spec) -> tuple[Spec, ...]: ...
    def definition(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor: ...
    def vjp(
        self,
        grad: Tensor,
        out: Tensor,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        mean: Tensor,
        scale: Tensor,
    ) -> Gradients: ...

class NormGrad(Primitive):
    """From (grad, x, weight, mean, scale), the gradients of x, the weight and the bias."""

    def infer(
        self, dtype: DType, grad: Spec, x: Spec, weight: Spec, *rest: Spec
    ) -> tuple[Spec, ...]: ...

class LayerNormGrad(NormGrad):
    centred: bool

class ChannelNorm(Primitive):
    """For (batch, channels, ...), with a weight and a bias for each channel.

    A set is one of `groups` of one sample's channels; or, if that is 0, one channel of the whole
    batch. In that case two more operands may give the mean and variance to use. The last
    by-product is the variance.
    """

    groups: int
    eps: float

    def infer(self, dtype: DType, x: Spec, *rest: Spec) -> tuple[Spec, ...]: ...
    def vjp(
        self, grad: Tensor, out: Tensor, x: Tensor, weight: Tensor, bias: Tensor, *rest: Tensor
    ) -> Gradients: ...

class ChannelNormGrad(NormGrad):
    groups: int
    given: bool

class RunningStatistics(Elementwise):
    """A running mean and variance, each moved towards a batch's by `momentum`."""

    @staticmethod
    def scalar(
        mean: Scalar,
        variance: Scalar,
        new_mean: Scalar,
        new_variance: Scalar,
        momentum: Scalar,
        unbias: Scalar,
    ) -> Scalar: ...
    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, ...]: ...
