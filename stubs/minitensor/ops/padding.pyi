# Made from the source by tools/make_stubs.py.
"""Padding of the last two axes in one pass. It is for the CPU; `pad` composes any other."""

from typing import Literal, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Pair

PadMode: TypeAlias = Literal["constant", "reflect", "replicate", "circular"]

class Pad(Op):
    """Of a tensor that has elements, and a 0-d value of its dtype. A vector is one row."""

    rows: Pair
    columns: Pair
    mode: PadMode

    def infer(self, dtype: DType, x: Spec, value: Spec) -> Spec: ...
    def sources(self, length: int, sides: Pair) -> Array:
        """For each place along a padded axis, the one that it copies."""

    def numpy_into(self, x: Array, value: Array, out: Array) -> None: ...
    def vjp(self, grad: Tensor, out: Tensor, x: Tensor, value: Tensor) -> Gradients: ...
    def _folded(self, grad: Tensor, axis: int, length: int, before: int, after: int) -> Tensor:
        """The middle, with each end added to the places that it was copied from."""
