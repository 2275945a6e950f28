# Made from the source by tools/make_stubs.py.
"""Resizing signals and images, one axis at a time."""

from collections.abc import Sequence
from typing import Literal, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.scalar_math import Scalar

ResizeMode: TypeAlias = Literal[
    "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"
]

def interpolate(
    input: Tensor,
    size: ShapeLike | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: ResizeMode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the axes after the first two of an (N, C, ...) input, to a size or by a factor.

    With `align_corners`, the centres of the first and last samples stay in place; without, their
    outer edges do. `antialias` widens the filter when shrinking.

    >>> x = mt.tensor([[[0.0, 4.0]]])
    >>> nn.functional.interpolate(x, scale_factor=2, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """

def _check_mode(
    x: Tensor, mode: ResizeMode, align_corners: bool | None, antialias: bool
) -> None: ...
def _targets(
    shape: Shape, size: ShapeLike | None, scale_factor: float | Sequence[float] | None
) -> tuple[Shape, list[float]]:
    """The new length of each spatial axis, and its factor if factors were given."""

def _nearest(x: Tensor, axis: int, new: int, step: float, exact: bool) -> Tensor:
    """Copies of the nearest samples. They are found in float32, so ties fall as in PyTorch."""

class Tap(Elementwise):
    """Which old sample a tap of a new one reads, and with what weight."""

    dtype: DType

    @staticmethod
    def scalar(
        new: Scalar,
        tap: Scalar,
        step: Scalar,
        shift: Scalar,
        stretch: Scalar,
        slope: Scalar,
        last: Scalar,
        is_cut: Scalar,
    ) -> tuple[Scalar, Scalar]:
        """A `slope` at a distance of 1 makes it Keys's cubic filter; with 0 it is linear."""

    def infer(self, dtype: DType, *operands: Spec) -> tuple[Spec, Spec]: ...

def _taps(
    x: Tensor, old: int, new: int, step: float, cubic: bool, align_corners: bool, antialias: bool
) -> tuple[Tensor, Tensor]:
    """The samples that each new one blends, and their weights. Both have the shape (taps, new)."""

def _averaged(x: Tensor, lengths: Shape) -> Tensor: ...
