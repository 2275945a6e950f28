"""Sums of a table's rows that never hold a copy of each: a sparse matrix times a dense one."""

from __future__ import annotations

import minitensor as mt
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType
from minitensor.core.op import Gradients, Keep, Transform
from minitensor.core.spec import Spec, dense
from minitensor.core.tensor import Tensor
from minitensor.ops.primitive import DENSE, Primitive


class BagSum(Primitive):
    """out[bags[u]] is the sum of shares[u] * table[ids[u]], on the CPU. The ids are trusted."""

    count: int

    transforms = (DENSE, DENSE, Transform.CONTIGUOUS)
    keeps = Keep.OTHERS

    def infer(self, dtype: DType, table: Spec, shares: Spec, ids: Spec, bags: Spec) -> Spec:
        return dense((self.count, table.shape[1]), dtype)

    def vjp(
        self, grad: Tensor, out: Tensor, table: Tensor, shares: Tensor, ids: Tensor, bags: Tensor
    ) -> Gradients:
        return (
            lambda: apply(BagSum(table.shape[0]), grad, shares, bags, ids),
            lambda: mt.sum(mt.take(table, ids, 0) * mt.take(grad, bags, 0), 1),
            None,
            None,
        )
