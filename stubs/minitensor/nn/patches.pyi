# Made from the source by tools/make_stubs.py.
"""Layers that move values between an image's channels and its places."""

from minitensor.core.shapes import ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer

class _Patches(Layer):
    kernel_size: ShapeLike
    dilation: ShapeLike
    padding: ShapeLike
    stride: ShapeLike

    def __init__(
        self,
        kernel_size: ShapeLike,
        dilation: ShapeLike = 1,
        padding: ShapeLike = 0,
        stride: ShapeLike = 1,
    ) -> None: ...

class Unfold(_Patches):
    """The patches of (N, C, H, W) as columns: (N, C * patch size, patches).

    >>> nn.Unfold(4, stride=4)(mt.ones(2, 3, 8, 12)).shape
    (2, 48, 6)
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Fold(_Patches):
    """The transpose of an Unfold: an image of `output_size` that is the sum of the patches.

    >>> nn.Fold((8, 12), 4, stride=4)(mt.ones(2, 48, 6)).shape
    (2, 3, 8, 12)
    """

    output_size: ShapeLike

    def __init__(
        self,
        output_size: ShapeLike,
        kernel_size: ShapeLike,
        dilation: ShapeLike = 1,
        padding: ShapeLike = 0,
        stride: ShapeLike = 1,
    ) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class PixelShuffle(Layer):
    """Makes an image r times as high and wide, by spreading each r² channels over a block.

    >>> nn.PixelShuffle(2)(mt.ones(1, 12, 5, 5)).shape
    (1, 3, 10, 10)
    """

    upscale_factor: int

    def __init__(self, upscale_factor: int) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class PixelUnshuffle(Layer):
    """The inverse of a PixelShuffle.

    >>> nn.PixelUnshuffle(2)(mt.ones(1, 3, 10, 10)).shape
    (1, 12, 5, 5)
    """

    downscale_factor: int

    def __init__(self, downscale_factor: int) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class ChannelShuffle(Layer):
    """Deals the channels out anew, so that each group of the next layer sees each of the last.

    >>> nn.ChannelShuffle(2)(mt.arange(4).reshape(1, 4, 1)).flatten().tolist()
    [0, 2, 1, 3]
    """

    groups: int

    def __init__(self, groups: int) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...
