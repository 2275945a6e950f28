# Made from the source by tools/make_stubs.py.
"""The fully connected layers as functions."""

from minitensor.core.tensor import Tensor

def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, over the input's last axis, in one kernel.

    >>> nn.functional.linear(mt.tensor([1.0, 2.0]), mt.ones(1, 2), mt.tensor([10.0])).tolist()
    [13.0]
    """

def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input1 @ weight[k] @ input2 + bias[k] for each output k, over the inputs' last axes.

    >>> nn.functional.bilinear(mt.ones(5, 2), mt.ones(5, 3), mt.ones(4, 2, 3)).shape
    (5, 4)
    """
