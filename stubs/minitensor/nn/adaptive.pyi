# Made from the source by tools/make_stubs.py.
"""Pooling layers that are given the size of their result, and place their windows to suit it."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic
from typing_extensions import TypeVar
from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer

_R = TypeVar("_R", default=Tensor)

class _AdaptiveAvgPool(Layer):
    output_size: int | Sequence[int | None]
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(self, output_size: int | Sequence[int | None]) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    """The means of windows that cover the last axis evenly.

    >>> nn.AdaptiveAvgPool1d(2)(mt.ones(3, 7)).shape
    (3, 2)
    """

class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    """The means of windows that cover the last two axes evenly. A size of None keeps an axis.

    >>> nn.AdaptiveAvgPool2d(2)(mt.ones(3, 7, 7)).shape
    (3, 2, 2)
    """

class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    """The means of windows that cover the last three axes evenly. A size of None keeps an axis.

    >>> nn.AdaptiveAvgPool3d(2)(mt.ones(3, 7, 7, 7)).shape
    (3, 2, 2, 2)
    """

class _AdaptiveMaxPool(Layer, Generic[_R]):
    output_size: int | Sequence[int | None]
    return_indices: bool
    _function: ClassVar[Callable[..., Any]]

    def __init__(
        self, output_size: int | Sequence[int | None], return_indices: bool = False
    ) -> None: ...
    def forward(self, input: Tensor) -> _R: ...

class AdaptiveMaxPool1d(_AdaptiveMaxPool[_R]):
    """The maxima of windows that cover the last axis evenly.

    >>> nn.AdaptiveMaxPool1d(2)(mt.ones(3, 7)).shape
    (3, 2)
    """

class AdaptiveMaxPool2d(_AdaptiveMaxPool[_R]):
    """The maxima of windows that cover the last two axes evenly. A size of None keeps an axis.

    >>> nn.AdaptiveMaxPool2d(2)(mt.ones(3, 7, 7)).shape
    (3, 2, 2)
    """

class AdaptiveMaxPool3d(_AdaptiveMaxPool[_R]):
    """The maxima of windows that cover the last three axes evenly. A size of None keeps an axis.

    >>> nn.AdaptiveMaxPool3d(2)(mt.ones(3, 7, 7, 7)).shape
    (3, 2, 2, 2)
    """

class _FractionalMaxPool(Layer, Generic[_R]):
    kernel_size: ShapeLike
    output_size: ShapeLike | None
    output_ratio: float | Sequence[float] | None
    return_indices: bool
    _random_samples: Tensor | None
    _function: ClassVar[Callable[..., Any]]

    def __init__(
        self,
        kernel_size: ShapeLike,
        output_size: ShapeLike | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None: ...
    def forward(self, input: Tensor) -> _R: ...

class FractionalMaxPool2d(_FractionalMaxPool[_R]):
    """The maxima of windows that lie at random over the last two axes, to shrink by any ratio.

    >>> nn.FractionalMaxPool2d(2, output_ratio=0.75)(mt.ones(3, 8, 8)).shape
    (3, 6, 6)
    """

class FractionalMaxPool3d(_FractionalMaxPool[_R]):
    """The maxima of windows that lie at random over the last three axes, to shrink by any ratio.

    >>> nn.FractionalMaxPool3d(2, output_ratio=0.75)(mt.ones(3, 8, 8, 8)).shape
    (3, 6, 6, 6)
    """
