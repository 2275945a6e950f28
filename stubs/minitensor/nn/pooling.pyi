# Made from the source by tools/make_stubs.py.
"""Pooling layers. Each takes an input of shape (N, C, ...), or one with no batch axis."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic
from typing_extensions import TypeVar
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer

_R = TypeVar("_R", default=Tensor)

class _Pool(Layer):
    kernel_size: int | Sequence[int]
    stride: int | Sequence[int]
    padding: int | Sequence[int]
    ceil_mode: bool

    def _set_window(
        self, kernel_size: ShapeLike, stride: ShapeLike | None, padding: ShapeLike, ceil_mode: bool
    ) -> None: ...

class _MaxPool(_Pool, Generic[_R]):
    dilation: int | Sequence[int]
    return_indices: bool
    _function: ClassVar[Callable[..., Any]]

    def __init__(
        self,
        kernel_size: ShapeLike,
        stride: ShapeLike | None = None,
        padding: ShapeLike = 0,
        dilation: ShapeLike = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None: ...
    def forward(self, input: Tensor) -> _R: ...

class MaxPool1d(_MaxPool[_R]):
    """The largest value in each window along the last axis.

    >>> nn.MaxPool1d(2)(mt.tensor([[1.0, 3.0, 8.0, 4.0]])).tolist()
    [[3.0, 8.0]]
    """

class MaxPool2d(_MaxPool[_R]):
    """The largest value in each window over the last two axes.

    With `return_indices` the result is a pair: the values, and their places in the flattened
    planes. Tell a type checker so by writing `MaxPool2d[tuple[Tensor, Tensor]]`.

    >>> nn.MaxPool2d(3, stride=2, padding=1)(mt.ones(3, 4, 6)).shape
    (3, 2, 3)
    """

class MaxPool3d(_MaxPool[_R]):
    """The largest value in each window over the last three axes; see MaxPool2d.

    >>> nn.MaxPool3d((1, 2, 2))(mt.ones(3, 4, 4, 4)).shape
    (3, 4, 2, 2)
    """

class AvgPool1d(_Pool):
    """The mean of each window along the last axis.

    >>> nn.AvgPool1d(2)(mt.tensor([[1.0, 3.0, 4.0, 8.0]])).tolist()
    [[2.0, 6.0]]
    """

    count_include_pad: bool

    def __init__(
        self,
        kernel_size: ShapeLike,
        stride: ShapeLike | None = None,
        padding: ShapeLike = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class _AvgPool(_Pool):
    count_include_pad: bool
    divisor_override: int | None
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        kernel_size: ShapeLike,
        stride: ShapeLike | None = None,
        padding: ShapeLike = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class AvgPool2d(_AvgPool):
    """The mean of each window over the last two axes, or its sum over `divisor_override`.

    >>> nn.AvgPool2d(2)(mt.ones(3, 4, 6)).shape
    (3, 2, 3)
    """

class AvgPool3d(_AvgPool):
    """The mean of each window over the last three axes, or its sum over `divisor_override`.

    >>> nn.AvgPool3d(2)(mt.ones(3, 4, 4, 4)).shape
    (3, 2, 2, 2)
    """

class _LPPool(Layer):
    norm_type: float
    kernel_size: ShapeLike
    stride: ShapeLike | None
    ceil_mode: bool
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        norm_type: float,
        kernel_size: ShapeLike,
        stride: ShapeLike | None = None,
        ceil_mode: bool = False,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class LPPool1d(_LPPool):
    """(Σ xᵖ)^(1/p) of each window over the last axis, where p is `norm_type`.

    >>> nn.LPPool1d(2, kernel_size=2)(mt.ones(3, 4)).shape
    (3, 2)
    """

class LPPool2d(_LPPool):
    """(Σ xᵖ)^(1/p) of each window over the last two axes, where p is `norm_type`.

    >>> nn.LPPool2d(2, kernel_size=2)(mt.ones(3, 4, 4)).shape
    (3, 2, 2)
    """

class LPPool3d(_LPPool):
    """(Σ xᵖ)^(1/p) of each window over the last three axes, where p is `norm_type`.

    >>> nn.LPPool3d(2, kernel_size=2)(mt.ones(3, 4, 4, 4)).shape
    (3, 2, 2, 2)
    """

class _MaxUnpool(Layer):
    kernel_size: ShapeLike
    stride: ShapeLike
    padding: ShapeLike
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self, kernel_size: ShapeLike, stride: ShapeLike | None = None, padding: ShapeLike = 0
    ) -> None: ...
    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor: ...

class MaxUnpool1d(_MaxUnpool):
    """Zeros, with the values of a MaxPool1d back at the indices that it returned.

    >>> values, indices = nn.MaxPool1d(2, return_indices=True)(mt.ones(3, 4))
    >>> nn.MaxUnpool1d(2)(values, indices).shape
    (3, 4)
    """

class MaxUnpool2d(_MaxUnpool):
    """Zeros, with the values of a MaxPool2d back at the indices that it returned.

    >>> values, indices = nn.MaxPool2d(2, return_indices=True)(mt.ones(3, 4, 4))
    >>> nn.MaxUnpool2d(2)(values, indices).shape
    (3, 4, 4)
    """

class MaxUnpool3d(_MaxUnpool):
    """Zeros, with the values of a MaxPool3d back at the indices that it returned.

    >>> values, indices = nn.MaxPool3d(2, return_indices=True)(mt.ones(3, 4, 4, 4))
    >>> nn.MaxUnpool3d(2)(values, indices).shape
    (3, 4, 4, 4)
    """
