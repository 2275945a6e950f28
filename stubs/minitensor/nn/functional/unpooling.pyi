# Made from the source by tools/make_stubs.py.
"""Putting the maxima of pooling back where they came from."""

from collections.abc import Sequence
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size

def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool1d` gave for it; see `max_unpool2d`.

    >>> nn.functional.max_unpool1d(mt.tensor([[5.0, 7.0]]), mt.tensor([[1, 2]]), 2).tolist()
    [[0.0, 5.0, 7.0, 0.0]]
    """

def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool2d` gave for it.

    Several sizes pool down to one, so give the pooling's input's shape as `output_size`.

    >>> x = mt.tensor([[[1.0, 4.0], [3.0, 2.0]]])
    >>> values, indices = nn.functional.max_pool2d(x, 2, return_indices=True)
    >>> nn.functional.max_unpool2d(values, indices, 2).tolist()
    [[[0.0, 4.0], [0.0, 0.0]]]
    """

def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each value at the index that `max_pool3d` gave for it; see `max_unpool2d`.

    >>> nn.functional.max_unpool3d(mt.ones(1, 1, 1, 1), mt.full((1, 1, 1, 1), 7), 2).shape
    (1, 2, 2, 2)
    """

def _unpooled(
    axes: int,
    input: Tensor,
    indices: Tensor,
    kernel: Size,
    stride: Size | None,
    padding: Size,
    output_size: Sequence[int] | None,
) -> Tensor: ...
