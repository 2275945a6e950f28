# Made from the source by tools/make_stubs.py.
"""Reading an image or a volume between its samples, at the places that a grid gives."""

from collections.abc import Sequence
from typing import Literal, TypeAlias
from minitensor.core.tensor import Tensor

SampleMode: TypeAlias = Literal["bilinear", "nearest", "bicubic"]
Outside: TypeAlias = Literal["zeros", "border", "reflection"]

def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: SampleMode = "bilinear",
    padding_mode: Outside = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample (N, C, H, W) at the (x, y) of a grid of (N, rows, columns, 2); or so in three axes.

    x runs along W, and y along H. -1 and 1 are the image's edges, or with `align_corners` the
    centres of its outermost pixels. `padding_mode` says what lies beyond.

    >>> image, places = mt.tensor([[[[0.0, 4.0]]]]), mt.tensor([[[[-0.5, 0.0], [0.25, 0.0]]]])
    >>> nn.functional.grid_sample(image, places).tolist()
    [[[[0.0, 3.0]]]]
    """

def _taps(
    coordinate: Tensor, length: int, mode: SampleMode, outside: Outside, aligned: bool
) -> tuple[Tensor, Tensor]:
    """Along axis 1: the samples to blend, from -1 to `length`, and their shares."""

def _near(distance: Tensor) -> Tensor: ...
def _far(beyond: Tensor) -> Tensor:
    """The cubic filter at a distance of 1 + `beyond`."""

def _inside(place: Tensor, length: int, outside: Outside, aligned: bool) -> Tensor: ...
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid for `grid_sample` that reads each place p of the output from theta @ (*p, 1).

    `theta` is (N, 2, 3) for a `size` of (N, C, H, W), or (N, 3, 4) for (N, C, D, H, W).

    >>> nn.functional.affine_grid(mt.eye(2, 3)[None], (1, 3, 1, 2)).tolist()
    [[[[-0.5, 0.0], [0.5, 0.0]]]]
    """
