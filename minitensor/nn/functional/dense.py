"""The fully connected layers as functions."""

from __future__ import annotations

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import apply, as_tensor
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import in_working_precision
from minitensor.ops.families import cast
from minitensor.ops.matmul import Matmul

_BY_TRANSPOSE = Matmul(False, True)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, over the input's last axis, in one kernel.

    >>> nn.functional.linear(mt.tensor([1.0, 2.0]), mt.ones(1, 2), mt.tensor([10.0])).tolist()
    [13.0]
    """
    x, weight = as_tensor("linear", input), as_tensor("linear", weight)
    operands = (x, weight) if bias is None else (x, weight, as_tensor("linear", bias))
    shape, dtype = weight._spec.shape, weight._spec.dtype
    if len(shape) != 2 or x._spec.shape[-1:] != shape[1:]:
        raise ShapeError(
            f"linear: an input of shape {x.shape} does not suit a weight of shape {weight.shape}; "
            "the weight is (out_features, in_features), and in_features is the input's last axis"
        )
    for other in operands:
        if other._spec.dtype is not dtype and other.dtype in dtypes.FLOATING:
            raise DTypeError(
                f"linear: the {'input' if other is x else 'bias'} is {other.dtype} but the weight "
                f"is {weight.dtype}; cast it with astype(mt.{weight.dtype}), or the model with "
                f"to(mt.{other.dtype})"
            )
    if x._spec.ndim == 1:
        return apply(_BY_TRANSPOSE, x[None], *operands[1:])[0]
    return apply(_BY_TRANSPOSE, *operands)


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input1 @ weight[k] @ input2 + bias[k] for each output k, over the inputs' last axes.

    >>> nn.functional.bilinear(mt.ones(5, 2), mt.ones(5, 3), mt.ones(4, 2, 3)).shape
    (5, 4)
    """
    operands = {"input1": input1, "input2": input2, "weight": weight, "bias": bias}
    (a, b, w, *shift), dtype = in_working_precision("bilinear", **operands)
    if w.ndim != 3 or a.shape[:-1] != b.shape[:-1] or a.shape[-1:] + b.shape[-1:] != w.shape[1:]:
        raise ShapeError(
            f"bilinear: the inputs {a.shape} and {b.shape} and the weight {w.shape} are not "
            "(..., in1), (..., in2) and (out, in1, in2)"
        )
    if shift and shift[0].shape != w.shape[:1]:
        raise ShapeError(f"bilinear: the bias has shape {shift[0].shape}, for {len(w)} outputs")
    rows = linear(b, w.flatten(0, 1)).reshape(*b.shape[:-1], *w.shape[:2])
    out = mt.sum(rows * a[..., None, :], -1)
    return cast(out + shift[0] if shift else out, dtype)
