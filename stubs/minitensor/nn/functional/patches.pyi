# Made from the source by tools/make_stubs.py.
"""Moving values between an image's channels and its places."""

from minitensor.core.devices import Device
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.arguments import Size

def unfold(
    input: Tensor, kernel_size: Size, dilation: Size = 1, padding: Size = 0, stride: Size = 1
) -> Tensor:
    """The patches of (N, C, H, W) as columns: (N, C * patch size, patches). N may be left out.

    >>> nn.functional.unfold(mt.arange(6.0).reshape(1, 2, 3), 2).tolist()
    [[0.0, 1.0], [1.0, 2.0], [3.0, 4.0], [4.0, 5.0]]
    """

def fold(
    input: Tensor,
    output_size: Size,
    kernel_size: Size,
    dilation: Size = 1,
    padding: Size = 0,
    stride: Size = 1,
) -> Tensor:
    """The transpose of `unfold`: an image of `output_size` that is the sum of the patches.

    >>> nn.functional.fold(mt.ones(4, 2), (2, 3), 2).tolist()
    [[[1.0, 2.0, 1.0], [1.0, 2.0, 1.0]]]
    """

def _patches(
    name: str,
    size: Shape,
    kernel: Size,
    dilation: Size,
    padding: Size,
    stride: Size,
    device: Device,
) -> tuple[Tensor, Shape]:
    """Where each value of each patch lies in the padded and flattened image; and the padding."""

def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., C * r², H, W) as (..., C, H * r, W * r): each r² channels fill a block of pixels.

    >>> nn.functional.pixel_shuffle(mt.arange(4).reshape(4, 1, 1), 2).tolist()
    [[[0, 1], [2, 3]]]
    """

def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The inverse of `pixel_shuffle`: (..., C, H * r, W * r) as (..., C * r², H, W).

    >>> nn.functional.pixel_unshuffle(mt.ones(3, 4, 6), 2).shape
    (12, 2, 3)
    """

def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Deal the channels of (N, C, ...) out anew: the first of each group, then the second of each.

    >>> nn.functional.channel_shuffle(mt.arange(6).reshape(1, 6, 1), 2).flatten().tolist()
    [0, 3, 1, 4, 2, 5]
    """

def _with_factor(name: str, input: Tensor, argument: str, factor: int) -> tuple[Tensor, int]: ...
