# Made from the source by tools/make_stubs.py.
"""Sums of a table's rows that never hold a copy of each: a sparse matrix times a dense one."""

from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import Primitive

class BagSum(Primitive):
    """out[bags[u]] is the sum of shares[u] * table[ids[u]], on the CPU. The ids are trusted."""

    count: int

    def infer(self, dtype: DType, table: Spec, shares: Spec, ids: Spec, bags: Spec) -> Spec: ...
    def vjp(
        self, grad: Tensor, out: Tensor, table: Tensor, shares: Tensor, ids: Tensor, bags: Tensor
    ) -> Gradients: ...
